# gateway/archives/tar_helper.c looks for it here in the build tree, and in libexecdir once installed.
tar_helper = executable('container-gateway-tar', 'copy.c', 'main.c', 'sandbox.c',
  dependencies: [common_base, dependency('libarchive', include_type: 'system')], c_args: strict,
  install: true, install_dir: get_option('libexecdir'))
