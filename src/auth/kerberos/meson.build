sources += files('context.c', 'keys.c', 'library.c', 'login.c', 'steps.c', 'tickets.c')
