common_sources += files('confine.c', 'directory.c', 'files.c', 'log.c', 'process.c', 'resolve.c')
