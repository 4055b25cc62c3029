bench_engine_sources = files('labels.c', 'main.c', 'preemption.c', 'scale.c', 'simulation.c', 'stage.c')
