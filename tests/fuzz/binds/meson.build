fuzz_targets += ['binds_label', 'binds_plan', 'git_files']
