policy_sources += files('guards.c', 'label.c', 'names.c', 'plan.c', 'shown.c')
