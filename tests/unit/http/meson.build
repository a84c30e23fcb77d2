unit_tests += ['parser']
