common_sources = []
common_dependencies = [yajl, libuv, llhttp]

subdir('base')
subdir('system')
subdir('io')
subdir('http')
subdir('http2')

common_library = static_library('common', common_sources, include_directories: top,
  dependencies: common_dependencies, c_args: strict)
# For code without an event loop, which then needs no library but yajl.
common_base = declare_dependency(include_directories: top, dependencies: yajl,
  link_with: common_library)
common = declare_dependency(dependencies: [common_base, common_dependencies])
