gateway_sources += files('files.c')
