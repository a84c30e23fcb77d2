unit_tests += ['audit', 'discovery', 'keeper', 'options', 'policy_file', 'resolve']
