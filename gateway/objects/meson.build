gateway_sources += files('anonymous.c', 'create.c', 'disguise.c', 'egress.c', 'events.c',
  'forwarder.c', 'inspect.c', 'known.c', 'list.c', 'list_containers.c', 'network.c', 'objects.c',
  'operate.c', 'ownership.c', 'prune.c', 'references.c', 'remove.c', 'shown_names.c', 'system.c',
  'volume_import.c')
