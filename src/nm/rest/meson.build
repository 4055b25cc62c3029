sources += files('access.c', 'errand.c', 'logs.c', 'metrics.c', 'pages.c', 'rest.c')
