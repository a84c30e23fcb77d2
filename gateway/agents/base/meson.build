gateway_sources += files('doctor.c')
