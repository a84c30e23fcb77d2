gateway_sources += files('build.c', 'buildkit.c', 'calls.c', 'grpc.c', 'session.c')
