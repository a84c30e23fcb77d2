gateway_dependencies += dependency('libnghttp2', include_type: 'system')
gateway_sources += files('build.c', 'buildkit.c', 'channel.c', 'errand.c', 'owned.c', 'session.c',
  'stream.c')
