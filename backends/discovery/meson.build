backends_sources += files('discovery.c')
