backends_sources += files('connect.c', 'log.c', 'socket.c', 'task.c', 'tunnel.c')
