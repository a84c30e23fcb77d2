policy_sources += files('allowances.c', 'body.c', 'confinement.c', 'devices.c', 'docker.c',
  'environment.c', 'labels.c', 'libpod.c', 'limits.c', 'mounts.c', 'names.c', 'namespaces.c',
  'networks.c', 'ports.c', 'restarts.c', 'schema.c', 'tmpfs.c', 'walk.c')
