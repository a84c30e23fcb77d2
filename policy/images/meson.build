policy_sources += files('routes.c')
