gateway_sources += files('asked.c', 'beneath.c', 'binds.c', 'changes.c', 'copy.c', 'create.c',
  'exclude.c', 'foreign.c', 'hold.c', 'indirect.c', 'mountinfo.c', 'nested.c', 'notifier.c',
  'placeholders.c', 'scan.c', 'sensitive.c', 'start.c', 'survey.c', 'targets.c', 'tracked.c',
  'watch.c')
gateway_dependencies += dependency('threads')
