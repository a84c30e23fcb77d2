policy_sources += files('denials.c', 'guards.c', 'label.c', 'names.c', 'plan.c', 'shown.c')
