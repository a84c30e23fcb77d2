backends_sources += files('call.c', 'engine.c', 'pool.c')
