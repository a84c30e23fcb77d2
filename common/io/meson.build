common_sources += files('connect.c', 'listener.c', 'socket.c', 'sync.c', 'task.c', 'tcp.c',
  'tunnel.c')
