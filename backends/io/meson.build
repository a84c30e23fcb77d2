backends_sources += files('connect.c', 'log.c', 'socket.c', 'task.c', 'tcp.c', 'tunnel.c')
