policy_sources += files('reference.c', 'routes.c')
