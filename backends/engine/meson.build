backends_sources += files('call.c', 'context.c', 'discovery.c', 'engine.c', 'objects.c')
