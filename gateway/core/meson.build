gateway_sources += files('audit.c', 'gateway.c')
