gateway_sources += files('keeper.c', 'keeper_process.c', 'lock.c', 'paths.c', 'sessions.c')
