fuzz_targets += ['http_reply', 'http_request']
