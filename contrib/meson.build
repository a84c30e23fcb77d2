install_data('completions/container-gateway.bash', rename: 'container-gateway',
  install_dir: get_option('datadir') / 'bash-completion' / 'completions')
# Debian's zsh keeps a folder of its own for packages.
zsh_folder = get_option('prefix') == '/usr' and import('fs').exists('/etc/debian_version') ? 'vendor-completions' : 'site-functions'
install_data('completions/_container-gateway', install_dir: get_option('datadir') / 'zsh' / zsh_folder)

install_data('macos/container-gateway.sb', install_dir: get_option('datadir') / 'container-gateway')
configure_file(input: 'macos/container-gateway.plist.in', output: 'container-gateway.plist',
  configuration: {'bindir': get_option('prefix') / get_option('bindir')},
  install_dir: get_option('datadir') / 'container-gateway')
