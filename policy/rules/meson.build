policy_sources += files('catalog.c', 'reasons.c', 'troubles.c')
