policy_sources += files('catalog.c', 'reasons.c', 'rule.c', 'troubles.c')
