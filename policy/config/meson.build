policy_sources += files('policy.c')
