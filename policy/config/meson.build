policy_sources += files('keys.c', 'policy.c', 'read.c', 'show.c', 'values.c')
