backends_sources += files('log.c')
