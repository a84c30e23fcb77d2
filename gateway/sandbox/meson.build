gateway_sources += files('denials.c', 'lint.c', 'proposal.c', 'settings_files.c')
