gateway_sources += files('denials.c',
  'hook_command.c', 'lint.c', 'proposal.c', 'settings_command.c', 'settings_files.c',
  'shell_setup.c')
