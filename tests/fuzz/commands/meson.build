fuzz_targets += ['policy_file']
