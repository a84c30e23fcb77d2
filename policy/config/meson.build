policy_sources += files('keys.c', 'read.c', 'show.c', 'values.c')
