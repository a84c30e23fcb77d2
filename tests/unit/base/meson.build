unit_tests += ['json', 'text']
