gateway_sources += files('audit.c', 'confine.c', 'directory.c', 'files.c', 'keeper.c',
  'keeper_process.c', 'lock.c', 'paths.c', 'process.c', 'resolve.c', 'run_directory.c',
  'sessions.c')
