unit_tests += ['catalog', 'clients', 'rewrites', 'tables']
