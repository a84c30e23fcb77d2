gateway_sources += files('configuration.c', 'control.c', 'engines.c', 'lifetime.c', 'locate.c',
  'options.c', 'reload.c', 'report.c', 'run_directory.c', 'service_manager.c', 'services.c',
  'start.c')
