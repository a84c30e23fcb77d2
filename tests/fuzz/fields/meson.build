fuzz_targets += ['body', 'mount_text']
