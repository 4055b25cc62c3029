#include "os/resolver.h"

#include "os/worker.h"

/* Enough that a few names whose servers do not answer leave room for the others. */
enum {
    RESOLVER_THREADS = 8
};

struct Resolver {
    Loop *loop;
    WorkerPool *pool;
};

struct Lookup {
    HostPort address;
    SocketAddress resolved;
    GError *error;
    Job *job;     /* for a name */
    Timer *timer; /* for a numeric host */
    LookupFunc done;
    void *data;
};

Resolver *resolver_new(Loop *loop)
{
    Resolver *resolver = g_new(Resolver, 1);
    *resolver = (Resolver){.loop = loop};
    return resolver;
}

void resolver_free(Resolver *resolver)
{
    if (resolver != NULL) {
        worker_pool_free(resolver->pool);
        g_free(resolver);
    }
}

static void resolve(void *data)
{
    Lookup *lookup = data;
    socket_address_resolve(&lookup->address, &lookup->resolved, &lookup->error);
}

static void report(void *data)
{
    Lookup *lookup = data;
    lookup->done(lookup->error == NULL ? &lookup->resolved : NULL, lookup->error, lookup->data);
}

static void lookup_free(void *data)
{
    Lookup *lookup = data;
    timer_free(lookup->timer);
    g_clear_error(&lookup->error);
    g_free(lookup);
}

static void report_numeric(void *data)
{
    report(data);
    lookup_free(data);
}

static Lookup *submit(Resolver *resolver, Lookup *lookup, LoopFunc work)
{
    if (resolver->pool == NULL) {
        resolver->pool = worker_pool_new(resolver->loop, RESOLVER_THREADS);
    }
    lookup->job = worker_submit(resolver->pool, &(JobSteps){work, report, lookup_free}, lookup);
    return lookup;
}

Lookup *resolver_lookup(Resolver *resolver, const HostPort *address, LookupFunc done, void *data)
{
    Lookup *lookup = g_new(Lookup, 1);
    *lookup = (Lookup){.address = *address, .done = done, .data = data};
    if (socket_address_from_numeric(address, &lookup->resolved)) {
        lookup->timer = timer_new(resolver->loop, report_numeric, lookup);
        timer_soon(lookup->timer);
        return lookup;
    }
    return submit(resolver, lookup, resolve);
}

static void confirm(void *data)
{
    Lookup *lookup = data;
    socket_address_confirm(lookup->address.host, &lookup->resolved, &lookup->error);
}

Lookup *resolver_confirm(Resolver *resolver, const char *host, const SocketAddress *address,
                         LookupFunc done, void *data)
{
    Lookup *lookup = g_new(Lookup, 1);
    *lookup = (Lookup){.resolved = *address, .done = done, .data = data};
    g_strlcpy(lookup->address.host, host, sizeof lookup->address.host);
    return submit(resolver, lookup, confirm);
}

void lookup_cancel(Lookup *lookup)
{
    if (lookup == NULL) {
        return;
    }
    if (lookup->job != NULL) {
        job_abandon(lookup->job);
    } else {
        lookup_free(lookup);
    }
}
