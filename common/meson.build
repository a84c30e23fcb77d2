common_sources = []

subdir('base')
subdir('system')
subdir('io')
subdir('http')

common_library = static_library('common', common_sources, include_directories: top,
  dependencies: [yajl, libuv, llhttp], c_args: strict)
# For code without an event loop, which then needs neither libuv nor llhttp.
common_base = declare_dependency(include_directories: top, dependencies: yajl,
  link_with: common_library)
common = declare_dependency(dependencies: [common_base, libuv, llhttp])
