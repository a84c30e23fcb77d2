gateway_sources += files('build.c', 'buildkit.c', 'grpc.c', 'owned.c', 'session.c')
