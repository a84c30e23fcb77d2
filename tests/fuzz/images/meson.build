fuzz_targets += ['archive_names', 'build_query', 'containerfile', 'ledger', 'reference']
