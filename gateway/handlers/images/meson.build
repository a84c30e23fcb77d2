gateway_sources += files('build.c', 'build_output.c', 'create.c', 'images.c', 'load.c', 'prune.c',
  'pull.c', 'query.c', 'registry.c', 'remove.c')
