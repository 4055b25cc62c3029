#include "os/net.h"

#include <arpa/inet.h>
#include <errno.h>
#include <ifaddrs.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    SOCKET_FLAGS = SOCK_NONBLOCK | SOCK_CLOEXEC
};

bool host_port_is_wildcard(const HostPort *address)
{
    SocketAddress numeric;
    if (!socket_address_from_numeric(address, &numeric)) {
        return false;
    }
    return numeric.any.sa_family == AF_INET ? numeric.v4.sin_addr.s_addr == INADDR_ANY
                                            : IN6_IS_ADDR_UNSPECIFIED(&numeric.v6.sin6_addr);
}

bool socket_address_from_numeric(const HostPort *address, SocketAddress *resolved)
{
    resolved->v4 = (struct sockaddr_in){.sin_family = AF_INET, .sin_port = htons(address->port)};
    if (inet_pton(AF_INET, address->host, &resolved->v4.sin_addr) == 1) {
        return true;
    }
    resolved->v6 =
        (struct sockaddr_in6){.sin6_family = AF_INET6, .sin6_port = htons(address->port)};
    return inet_pton(AF_INET6, address->host, &resolved->v6.sin6_addr) == 1;
}

bool socket_address_resolve(const HostPort *address, SocketAddress *resolved, GError **error)
{
    char port[sizeof "65535"];
    snprintf(port, sizeof port, "%u", address->port);
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    struct addrinfo *found;
    int status = getaddrinfo(address->host, port, &hints, &found);
    if (status != 0) {
        return fail(error, ERROR_UNREACHABLE, "cannot resolve %s: %s", address->host,
                    gai_strerror(status));
    }
    g_assert(found != NULL);
    const struct addrinfo *chosen = found;
    for (const struct addrinfo *each = found->ai_next; chosen->ai_family != AF_INET && each != NULL;
         each = each->ai_next) {
        if (each->ai_family == AF_INET) {
            chosen = each;
        }
    }
    memcpy(resolved, chosen->ai_addr, chosen->ai_addrlen);
    freeaddrinfo(found);
    return true;
}

bool socket_address_confirm(const char *host, const SocketAddress *address, GError **error)
{
    struct addrinfo *found;
    int status = getaddrinfo(host, NULL, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
    if (status != 0) {
        return fail(error, ERROR_UNREACHABLE, "cannot resolve %s: %s", host, gai_strerror(status));
    }
    HostPort wanted = socket_address_numeric(address);
    bool is_among = false;
    for (const struct addrinfo *each = found; each != NULL && !is_among; each = each->ai_next) {
        SocketAddress resolved = {0};
        memcpy(&resolved, each->ai_addr, each->ai_addrlen);
        HostPort numeric = socket_address_numeric(&resolved);
        is_among = strcmp(numeric.host, wanted.host) == 0;
    }
    freeaddrinfo(found);
    return is_among || fail(error, ERROR_DENIED, "%s is not a name of %s", host, wanted.host);
}

HostPort socket_address_numeric(const SocketAddress *address)
{
    HostPort result = {0};
    if (address->any.sa_family == AF_INET) {
        result.port = ntohs(address->v4.sin_port);
        inet_ntop(AF_INET, &address->v4.sin_addr, result.host, sizeof result.host);
        return result;
    }
    result.port = ntohs(address->v6.sin6_port);
    if (IN6_IS_ADDR_V4MAPPED(&address->v6.sin6_addr)) {
        inet_ntop(AF_INET, &address->v6.sin6_addr.s6_addr[12], result.host, sizeof result.host);
    } else {
        inet_ntop(AF_INET6, &address->v6.sin6_addr, result.host, sizeof result.host);
    }
    return result;
}

static socklen_t address_size(const SocketAddress *address)
{
    return address->any.sa_family == AF_INET ? sizeof address->v4 : sizeof address->v6;
}

static void enable(int fd, int level, int option)
{
    const int on = 1;
    setsockopt(fd, level, option, &on, sizeof on);
}

/* Closes a socket that could not be set up, keeping errno for the message. */
static int discard(int fd)
{
    int cause = errno;
    close(fd);
    errno = cause;
    return -1;
}

static int open_bound(const SocketAddress *address)
{
    int fd = socket(address->any.sa_family, SOCK_STREAM | SOCKET_FLAGS, 0);
    if (fd < 0) {
        return -1;
    }
    enable(fd, SOL_SOCKET, SO_REUSEADDR);
    /* Accepted sockets inherit these two. */
    enable(fd, SOL_SOCKET, SO_KEEPALIVE);
    enable(fd, IPPROTO_TCP, TCP_NODELAY);
    return bind(fd, &address->any, address_size(address)) == 0 ? fd : discard(fd);
}

static int open_listener(SocketAddress *address)
{
    int fd = open_bound(address);
    socklen_t size = address_size(address);
    if (fd >= 0 && (listen(fd, SOMAXCONN) != 0 || getsockname(fd, &address->any, &size) != 0)) {
        return discard(fd);
    }
    return fd;
}

static const char *listening_advice(int cause)
{
    switch (cause) {
    case EADDRINUSE:
        return "stop what has the port (`ss -ltnp` shows it), or set another";
    case EACCES:
        return "set a port above 1023, since lower ones are for root";
    case EADDRNOTAVAIL:
        return "set an address of this machine";
    default:
        return NULL;
    }
}

static bool fail_to_listen(const HostPort *address, GError **error)
{
    const char *advice = listening_advice(errno);
    error_set_errno(error, "cannot listen on %s", host_port_text(address).text);
    if (advice != NULL) {
        error_advise(error, "%s", advice);
    }
    return false;
}

int net_listen(HostPort *address, GError **error)
{
    SocketAddress resolved;
    if (!socket_address_resolve(address, &resolved, error)) {
        return -1;
    }
    int fd = open_listener(&resolved);
    if (fd < 0) {
        fail_to_listen(address, error);
        return -1;
    }
    address->port = socket_address_numeric(&resolved).port;
    return fd;
}

bool net_check_listen(const HostPort *address, GError **error)
{
    SocketAddress resolved;
    if (!socket_address_resolve(address, &resolved, error)) {
        return false;
    }
    int fd = open_bound(&resolved);
    return (fd >= 0 && close(fd) == 0) || fail_to_listen(address, error);
}

static bool has_interface(const SocketAddress *address)
{
    struct ifaddrs *all = NULL;
    if (getifaddrs(&all) != 0) {
        return false;
    }
    bool is_found = false;
    for (const struct ifaddrs *one = all; one != NULL && !is_found; one = one->ifa_next) {
        if (one->ifa_addr != NULL && one->ifa_addr->sa_family == address->any.sa_family) {
            SocketAddress own;
            memcpy(&own, one->ifa_addr, address_size(address));
            is_found = strcmp(socket_address_numeric(&own).host,
                              socket_address_numeric(address).host) == 0;
        }
    }
    freeifaddrs(all);
    return is_found;
}

/* Binding would not tell: a machine that takes over addresses lets any be bound. */
bool net_is_local_host(const char *host)
{
    HostPort address = {0};
    g_strlcpy(address.host, host, sizeof address.host);
    SocketAddress resolved;
    if (!socket_address_resolve(&address, &resolved, NULL)) {
        return false;
    }
    address = socket_address_numeric(&resolved);
    return host_port_is_wildcard(&address) || g_str_has_prefix(address.host, "127.") ||
           has_interface(&resolved);
}

int net_accept(int listener, SocketAddress *peer)
{
    socklen_t size = sizeof *peer;
    return accept4(listener, &peer->any, &size, SOCKET_FLAGS);
}

static bool fail_to_connect(int cause, GError **error)
{
    return fail(error, ERROR_UNREACHABLE, "cannot connect: %s", g_strerror(cause));
}

int net_connect(const SocketAddress *address, GError **error)
{
    int fd = socket(address->any.sa_family, SOCK_STREAM | SOCKET_FLAGS, 0);
    if (fd >= 0 && connect(fd, &address->any, address_size(address)) != 0 && errno != EINPROGRESS) {
        fd = discard(fd);
    }
    if (fd < 0) {
        fail_to_connect(errno, error);
        return -1;
    }
    enable(fd, IPPROTO_TCP, TCP_NODELAY);
    return fd;
}

bool net_connected(int fd, GError **error)
{
    int cause = 0;
    socklen_t size = sizeof cause;
    if (getsockopt(fd, SOL_SOCKET, SO_ERROR, &cause, &size) != 0) {
        cause = errno;
    }
    return cause == 0 || fail_to_connect(cause, error);
}

char *net_local_hostname(void)
{
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_CANONNAME};
    struct addrinfo *found;
    if (getaddrinfo(g_get_host_name(), NULL, &hints, &found) != 0) {
        return g_strdup(g_get_host_name());
    }
    char *name = g_strdup(found->ai_canonname);
    freeaddrinfo(found);
    return name;
}

char *net_name_of(const char *host)
{
    HostPort named = {0};
    g_strlcpy(named.host, host, sizeof named.host);
    SocketAddress address;
    bool has_name = socket_address_from_numeric(&named, &address) &&
                    getnameinfo(&address.any, sizeof address, named.host, sizeof named.host, NULL,
                                0, NI_NAMEREQD) == 0;
    return g_strdup(has_name ? named.host : host);
}

size_t net_raise_descriptor_limit(void)
{
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    struct rlimit raised = {limit.rlim_max, limit.rlim_max};
    return setrlimit(RLIMIT_NOFILE, &raised) == 0 ? raised.rlim_cur : limit.rlim_cur;
}
