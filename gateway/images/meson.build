gateway_sources += files('build.c', 'build_output.c', 'create.c', 'dangling.c', 'images.c',
  'ledger_file.c', 'load.c', 'onbuild.c', 'prune.c', 'pull.c', 'registry.c', 'removal.c',
  'remove.c', 'store.c')
gateway_dependencies += dependency('libsodium', include_type: 'system')
