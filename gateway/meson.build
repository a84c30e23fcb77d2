gateway_sources = []
gateway_dependencies = [backends]

subdir('core')
subdir('exchange')
subdir('state')
subdir('ownership')
subdir('network')
subdir('mounts')
subdir('archives')
subdir('images')
subdir('builds')
subdir('bridge')
subdir('agents')
subdir('handlers')
subdir('daemon')
subdir('cli')

gateway = declare_dependency(include_directories: top, dependencies: gateway_dependencies,
  link_with: static_library('gateway', gateway_sources, include_directories: top,
    dependencies: gateway_dependencies, c_args: strict))
