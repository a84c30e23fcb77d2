policy_sources += files('containers.c', 'prune_filter.c', 'query.c', 'request.c', 'resources.c', 'system.c')
