# The NodeManager reads the shim's records and the process table with the shim's own code.
shim_shared_sources = files('processes.c', 'protocol.c')
shim_sources = files('main.c') + shim_shared_sources
