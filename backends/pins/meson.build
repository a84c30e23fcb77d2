backends_sources += files('archives.c', 'docker.c', 'pins.c', 'podman.c', 'probe.c')
backends_dependencies += dependency('libsodium', include_type: 'system')
