fuzz_targets += ['bridge_frames', 'settings_file']
