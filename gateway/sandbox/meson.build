gateway_sources += files('denials.c', 'doctor_command.c', 'doctor_live.c', 'doctor_settings.c',
  'hook_command.c', 'lint.c', 'proposal.c', 'settings_command.c', 'settings_files.c',
  'shell_setup.c')
