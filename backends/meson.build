backends_sources = files('backends.c', 'docker.c', 'podman.c', 'search.c')
backends_dependencies = [policy, common]

subdir('engine')
subdir('pins')

backends = declare_dependency(include_directories: top, dependencies: backends_dependencies,
  link_with: static_library('backends', backends_sources, include_directories: top,
    dependencies: backends_dependencies, c_args: strict))
