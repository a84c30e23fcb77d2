policy_sources = files('engine.c', 'flaws.c', 'judge.c', 'policy.c', 'project.c', 'rule.c')
policy_dependencies = [common_base, libyaml]

subdir('rules')
subdir('config')
subdir('routes')
subdir('images')
subdir('fields')
subdir('mounts')
subdir('buildkit')
subdir('builds')

policy = declare_dependency(include_directories: top, dependencies: policy_dependencies,
  link_with: static_library('policy', policy_sources, include_directories: top,
    dependencies: policy_dependencies, c_args: strict))
