gateway_sources += files('binds.c')
