gateway_sources += files('checks.c', 'claude.c', 'denials.c', 'lint.c', 'port.c', 'proposal.c',
  'settings_files.c', 'shell_setup.c')
