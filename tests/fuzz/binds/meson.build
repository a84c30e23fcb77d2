fuzz_targets += ['binds_label', 'binds_plan']
