protobuf_c = dependency('libprotobuf-c', include_type: 'system')
wire = custom_target(input: 'wire.proto', output: ['wire.pb-c.c', 'wire.pb-c.h'],
  command: [find_program('protoc-c', 'protoc', native: true), '--c_out=@OUTDIR@',
    '--proto_path=' + meson.current_source_dir(), 'wire.proto'])

policy_dependencies += declare_dependency(sources: wire[1], dependencies: protobuf_c,
  link_with: static_library('wire', wire, dependencies: protobuf_c))
policy_sources += files('attributes.c', 'bases.c', 'calls.c', 'frontend.c', 'llb.c', 'message.c',
  'names.c', 'outputs.c', 'replies.c', 'requests.c', 'rpc.c')
