gateway_dependencies += dependency('libsodium', include_type: 'system')
gateway_sources += files('bridge.c', 'contact.c', 'dialer.c', 'frame.c', 'handshake.c', 'inside.c',
  'link.c', 'listener.c', 'proxy.c', 'published.c')
