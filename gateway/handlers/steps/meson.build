gateway_sources += files('resolve.c', 'upload.c')
