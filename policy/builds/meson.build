policy_sources += files('build_query.c', 'containerfile.c', 'heredoc.c', 'instructions.c',
  'run_mount.c', 'source_policy.c', 'steps.c', 'variables.c')
