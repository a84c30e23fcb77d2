backends_sources += files('archives.c', 'pins.c', 'probe.c')
backends_dependencies += dependency('libsodium', include_type: 'system')
