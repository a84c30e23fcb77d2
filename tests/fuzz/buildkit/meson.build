fuzz_targets += ['grpc']
