policy_sources = files('flaws.c', 'judge.c', 'project.c')
policy_dependencies = [yajl, libyaml]

subdir('base')
subdir('rules')
subdir('config')
subdir('routes')
subdir('fields')
subdir('mounts')
subdir('images')
subdir('buildkit')

policy = declare_dependency(include_directories: top, dependencies: policy_dependencies,
  link_with: static_library('policy', policy_sources, include_directories: top,
    dependencies: policy_dependencies, c_args: strict))
