gateway_sources += files('connection.c', 'dispatch.c', 'exchange.c', 'gateway.c', 'reply.c',
  'stream.c', 'trail.c')
