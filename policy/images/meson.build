policy_sources += files(
  'archive_names.c', 'build_keys.c', 'build_query.c', 'containerfile.c', 'heredoc.c',
  'instructions.c', 'ledger.c', 'logins.c', 'names.c', 'official.c', 'progress.c', 'reference.c',
  'routes.c', 'run_mount.c', 'steps.c', 'variables.c')
