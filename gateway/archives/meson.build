gateway_sources += files('archives.c', 'freeze.c', 'freezer.c', 'health.c', 'helper.c', 'pauses.c',
  'spool.c', 'upload.c')
gateway_dependencies += declare_dependency(
  compile_args: '-DLIBEXEC_DIRECTORY="@0@"'.format(get_option('libexecdir')))
