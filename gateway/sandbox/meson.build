gateway_sources += files('denials.c', 'settings_files.c')
