policy_sources += files('archive_names.c', 'ledger.c', 'load_report.c', 'logins.c', 'names.c',
  'official.c', 'platform.c', 'progress.c', 'reference.c')
