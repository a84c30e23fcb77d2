unit_tests += ['containerfile', 'ledger', 'names']
