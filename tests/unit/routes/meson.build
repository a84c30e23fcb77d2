unit_tests += ['prune_filter', 'request']
