if host_machine.system() != 'linux'
  subdir_done()
endif

# Under a home directory, systemd looks for user units in share/ only.
user_units = get_option('prefix').startswith('/usr') ? 'lib' : get_option('datadir')
user_units = user_units / 'systemd' / 'user'

configure_file(input: 'container-gateway@.service.in', output: 'container-gateway@.service',
  configuration: {'bindir': get_option('prefix') / get_option('bindir')}, install_dir: user_units)
install_data('container-gateway@.socket', install_dir: user_units)
