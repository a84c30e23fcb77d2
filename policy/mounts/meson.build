policy_sources += files('denials.c', 'git_files.c', 'guards.c', 'label.c', 'names.c', 'plan.c',
  'shown.c')
