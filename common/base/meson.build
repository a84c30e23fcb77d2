common_sources += files('address.c', 'arena.c', 'json.c', 'json_codec.c', 'lists.c', 'moment.c',
  'path.c', 'shell.c', 'text.c', 'url.c')
