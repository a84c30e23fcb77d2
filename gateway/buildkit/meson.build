gateway_sources += files('buildkit.c')
