gateway_sources += files('audit.c', 'keeper.c', 'keeper_process.c', 'lock.c', 'paths.c',
  'run_directory.c', 'sessions.c')
