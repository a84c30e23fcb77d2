common_sources += files('parser.c', 'reader.c', 'writer.c')
