policy_sources += files('rule.c')
