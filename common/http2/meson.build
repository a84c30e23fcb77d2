common_sources += files('connection.c', 'stream.c')
common_dependencies += dependency('libnghttp2', include_type: 'system')
