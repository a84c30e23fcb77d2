policy_sources += files(
  'archive_names.c', 'build_keys.c', 'build_query.c', 'containerfile.c', 'heredoc.c',
  'instructions.c', 'ledger.c', 'load_report.c', 'logins.c', 'names.c', 'official.c', 'platform.c', 'progress.c', 'reference.c',
  'routes.c', 'run_mount.c', 'source_policy.c', 'steps.c', 'variables.c')
