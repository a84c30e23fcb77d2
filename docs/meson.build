install_man('container-gateway.1')
# Under docs/, so that the path which each refusal names leads to the catalog.
install_subdir('.', install_dir: get_option('datadir') / 'doc' / 'container-gateway' / 'docs',
  strip_directory: true, exclude_files: ['meson.build', 'container-gateway.1'])
