gateway_sources += files('bridge.c', 'command.c', 'command_line.c', 'doctor.c', 'doctor_live.c',
  'explain.c', 'explain_request.c', 'hook.c', 'log.c', 'serve.c', 'settings.c', 'status.c')
