bench_engine_sources = files('labels.c', 'main.c', 'preemption.c', 'stage.c')
