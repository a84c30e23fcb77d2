fuzz_targets += ['target']
