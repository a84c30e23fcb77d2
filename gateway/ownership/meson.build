gateway_sources += files('anonymous.c', 'imports.c', 'known.c', 'ownership.c', 'visible.c')
