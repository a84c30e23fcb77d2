gateway_sources += files('dangling.c', 'images.c', 'ledger_file.c', 'onbuild.c', 'pull.c',
  'registry.c', 'removal.c', 'store.c', 'tags.c')
gateway_dependencies += dependency('libsodium', include_type: 'system')
