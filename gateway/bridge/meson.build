gateway_sources += files('bridge.c')
