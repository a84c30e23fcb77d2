common_sources += files('connect.c', 'socket.c', 'task.c', 'tcp.c', 'tunnel.c')
