unit_tests += ['files', 'git_files', 'plan']
