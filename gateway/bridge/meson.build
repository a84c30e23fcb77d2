gateway_dependencies += dependency('libsodium', include_type: 'system')
gateway_sources += files('bridge.c', 'command.c', 'contact.c', 'entrance.c', 'frame.c',
  'handshake.c', 'inside.c', 'link.c', 'passage.c', 'proxy.c', 'published.c')
