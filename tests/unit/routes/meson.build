unit_tests += ['flaws', 'prune_filter', 'request']
