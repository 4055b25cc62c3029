/* What load.c fills in, and conf.c hands out. */
#pragma once

#include "conf/conf.h"
#include "conf/health_scripts.h"
#include "conf/managers.h"
#include "conf/resources.h"

struct Conf {
    Arena *arena;
    Findings *findings;
    const char *directory;
    Properties *defaults;
    Properties *site;                /* over `defaults` */
    Properties *scheduler;           /* over `site` */
    Properties *mapreduce;           /* likewise */
    Properties *tls[TLS_CLIENT + 1]; /* likewise; apart, so that no page shows their passwords */
    const char *scheduler_file;
    const char *scheduler_stamp;
    bool loopback_only;
    Reading table[SETTING_COUNT];
    Resources resources;
    Managers managers;
    HealthScripts health_scripts;
};
