policy_sources += files('build_keys.c', 'containers.c', 'images.c', 'prune_filter.c', 'query.c',
  'request.c', 'resources.c', 'system.c')
