gateway_sources += files('answers.c', 'copy.c', 'create.c', 'create_binds.c', 'create_judge.c',
  'events.c', 'inspect.c', 'list.c', 'list_containers.c', 'operate.c', 'other_mounts.c', 'prune.c',
  'remove.c', 'start.c', 'start_held.c', 'stop.c', 'system.c', 'volume_import.c')
