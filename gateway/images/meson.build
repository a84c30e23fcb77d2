gateway_sources += files(
  'build.c', 'build_output.c', 'create.c', 'images.c', 'ledger_file.c', 'load.c', 'onbuild.c',
  'prune.c', 'pull.c', 'registry.c', 'removal.c', 'remove.c', 'spool.c', 'store.c')
gateway_dependencies += [
  dependency('libsodium', include_type: 'system'),
  declare_dependency(compile_args: '-DLIBEXEC_DIRECTORY="@0@"'.format(get_option('libexecdir')))]
