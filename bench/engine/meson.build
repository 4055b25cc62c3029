bench_engine_sources = files('labels.c', 'main.c', 'preemption.c', 'simulation.c', 'stage.c')
