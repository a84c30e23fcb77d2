gateway_sources += files('agents.c')
subdir('base')
subdir('claude')
