unit_tests += ['rpc']
