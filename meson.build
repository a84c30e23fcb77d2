project('container-gateway', 'c',
  version: '0.1.0',
  license: 'Apache-2.0',
  meson_version: '>= 1.0.0',
  default_options: ['c_std=c11', 'warning_level=2', 'buildtype=debugoptimized', 'b_pie=true'])

cc = meson.get_compiler('c')
top = include_directories('.')

add_project_arguments('-D_GNU_SOURCE', '-D_DARWIN_C_SOURCE',
  '-DGATEWAY_VERSION="@0@"'.format(meson.project_version()), language: 'c')
add_project_arguments(cc.get_supported_arguments(
  '-fstack-protector-strong', '-ffunction-sections', '-fdata-sections'), language: 'c')
if host_machine.system() == 'linux'
  add_project_arguments(cc.get_supported_arguments(
    '-fstack-clash-protection', '-fno-plt', '-fno-asynchronous-unwind-tables'), language: 'c')
  add_project_link_arguments('-Wl,-z,relro,-z,now', '-Wl,-z,noexecstack', '-Wl,--gc-sections',
    language: 'c')
  add_project_link_arguments(cc.get_supported_link_arguments('-Wl,-z,pack-relative-relocs'),
    language: 'c')
endif
if get_option('optimization') not in ['0', 'plain'] and get_option('b_sanitize') == 'none'
  add_project_arguments('-U_FORTIFY_SOURCE', '-D_FORTIFY_SOURCE=2', language: 'c')
endif
if get_option('fuzz')
  add_project_arguments('-fsanitize=fuzzer-no-link', language: 'c')
endif

strict = cc.get_supported_arguments(
  '-Wconversion', '-Wshadow', '-Wformat=2', '-Wvla', '-Wundef', '-Wwrite-strings',
  '-Wstrict-prototypes', '-Wmissing-prototypes', '-Wimplicit-fallthrough',
  '-Wno-missing-field-initializers')

libuv = dependency('libuv', include_type: 'system')
yajl = dependency('yajl', include_type: 'system')
libyaml = dependency('yaml-0.1', include_type: 'system')

# Debian 12 has no libllhttp: its node-llhttp package installs the sources instead.
llhttp = dependency('libllhttp', required: false, include_type: 'system')
if not llhttp.found()
  llhttp_headers = include_directories('/usr/share/include/llhttp', is_system: true)
  llhttp = declare_dependency(include_directories: llhttp_headers,
    link_with: static_library('llhttp',
      '/usr/share/llhttp/api.c', '/usr/share/llhttp/http.c', '/usr/share/llhttp/llhttp.c',
      include_directories: llhttp_headers, c_args: '-w'))
endif

subdir('common')
subdir('policy')
subdir('backends')
subdir('gateway')
gateway_program = executable('container-gateway', 'gateway/main.c', dependencies: gateway,
  c_args: strict, install: true)
subdir('gateway/tar')
subdir('contrib')
subdir('systemd')
subdir('docs')
subdir('tests')
