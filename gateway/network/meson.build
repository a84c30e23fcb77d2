gateway_sources += files('disguise.c', 'egress.c', 'forwarder.c', 'network.c')
