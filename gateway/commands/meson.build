gateway_sources += files('command.c', 'configuration.c', 'daemon.c', 'engines.c', 'inspect.c',
  'lifetime.c', 'locate.c', 'log.c', 'options.c', 'reload.c', 'report.c', 'serve.c', 'service.c',
  'status.c', 'table.c', 'verdict.c')
