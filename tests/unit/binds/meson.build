unit_tests += ['files', 'plan']
