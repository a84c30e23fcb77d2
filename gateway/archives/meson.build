gateway_sources += files('admission.c', 'archives.c', 'freeze.c', 'freezer.c', 'health.c',
  'pauses.c', 'spool.c', 'tar_helper.c', 'upload.c')
gateway_dependencies += declare_dependency(
  compile_args: '-DLIBEXEC_DIRECTORY="@0@"'.format(get_option('libexecdir')))
