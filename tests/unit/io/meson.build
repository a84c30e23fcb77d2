unit_tests += ['socket', 'task']
