gateway_sources += files('accept.c', 'forward.c', 'reply.c', 'stream.c', 'trail.c')
