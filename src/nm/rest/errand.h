/* A request that waits for a worker to look in containers' log directories. */
#pragma once

#include "nm/log_files.h"
#include "nm/rest/rest.h"

enum {
    ERRANDS_MAX = 1024,       /* that wait at once */
    ERRAND_PAGE_SIZE = 10000, /* files, after which a list of an application's logs breaks off */
};

typedef struct Errand Errand;

/* Replies to errand->request. */
typedef void (*ErrandReply)(Errand *errand);

struct Errand {
    NmRest *rest;
    HttpRequest *request;
    ErrandReply reply;
    GArray *containers; /* ContainerIds, which the handler adds */
    const char *name;   /* of the file to open, which the handler sets; NULL to list */
    bool lists_app;     /* the worker is to add the containers: those of `app` that have logs */
    AppId app;
    const char *from;     /* the first of those, in the order of their ids as text; or NULL */
    bool app_was_running; /* before the worker looked */

    /* What the worker found. The reply may take over `fd`. */
    GPtrArray *listings; /* what log_files_list() gave, for each container that fits the page */
    int fd;
    LogFile file;
    GError *absence; /* why there is no `fd` */

    GError *error; /* in place of any reply */
    const char *const *roots;
    Link link;
};

/* Fails with ERROR_LIMIT. Otherwise errand_start() must follow. */
Errand *errand_new(NmRest *rest, HttpRequest *request, ErrandReply reply, GError **error);

/* The id in the route's segment {container}. */
bool errand_read_container(const HttpRequest *request, ContainerId *id, GError **error);

/* As errand_new(), with that container. */
Errand *errand_for_container(NmRest *rest, HttpRequest *request, ErrandReply reply, GError **error);

void errand_start(Errand *errand);

/* Drops the errands of a server that has gone, after its workers. */
void errands_cancel(NmRest *rest);
