gateway_sources = []
gateway_dependencies = [backends]

subdir('state')
subdir('relay')
subdir('objects')
subdir('archives')
subdir('binds')
subdir('images')
subdir('buildkit')
subdir('bridge')
subdir('sandbox')
subdir('commands')

gateway = declare_dependency(include_directories: top, dependencies: gateway_dependencies,
  link_with: static_library('gateway', gateway_sources, include_directories: top,
    dependencies: gateway_dependencies, c_args: strict))
