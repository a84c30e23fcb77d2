unit_tests += ['denials', 'link', 'lint', 'proposal', 'wire']
