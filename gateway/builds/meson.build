gateway_sources += files('builds.c', 'owned.c')
