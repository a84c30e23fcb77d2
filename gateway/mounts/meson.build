gateway_sources += files('beneath.c', 'changes.c', 'exclude.c', 'follow.c', 'foreign.c', 'git.c',
  'hold.c', 'mountinfo.c', 'mounts.c', 'nested.c', 'notifier.c', 'pins.c', 'placeholders.c',
  'referenced.c', 'scan.c', 'sensitive.c', 'state.c', 'survey.c', 'targets.c', 'tracked.c',
  'watch.c')
gateway_dependencies += dependency('threads')
