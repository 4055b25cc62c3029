sources += shim_shared_sources
