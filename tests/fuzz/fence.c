/*
 * For the targets that run a whole daemon. Their inputs name hosts, commands and files, so these
 * functions take the place of libc's: the daemon connects only to its own process, resolves no name
 * and starts no program. Nor does it wait for the disk.
 */
#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <stdbool.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    MAX_DESCRIPTORS = 256
};

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl*,clang-diagnostic-reserved-identifier) */
int __real_getaddrinfo(const char *host, const char *port, const struct addrinfo *hints,
                       struct addrinfo **found);
int __wrap_getaddrinfo(const char *host, const char *port, const struct addrinfo *hints,
                       struct addrinfo **found);
int __wrap_posix_spawnp(void);

int __wrap_getaddrinfo(const char *host, const char *port, const struct addrinfo *hints,
                       struct addrinfo **found)
{
    struct addrinfo numeric = *hints;
    numeric.ai_flags |= AI_NUMERICHOST;
    return __real_getaddrinfo(host, port, &numeric, found);
}

int __wrap_posix_spawnp(void)
{
    return EPERM;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl*,clang-diagnostic-reserved-identifier) */

static bool is_own_listener(const struct sockaddr_in *wanted)
{
    for (int fd = 0; wanted->sin_family == AF_INET && fd < MAX_DESCRIPTORS; fd++) {
        struct sockaddr_in own = {0};
        int listens = 0;
        if (getsockopt(fd, SOL_SOCKET, SO_ACCEPTCONN, &listens, &(socklen_t){sizeof listens}) ==
                0 &&
            listens && getsockname(fd, &own, &(socklen_t){sizeof own}) == 0 &&
            own.sin_port == wanted->sin_port && own.sin_addr.s_addr == wanted->sin_addr.s_addr) {
            return true;
        }
    }
    return false;
}

/* Not wrapped like the two above, as libevent's calls must come here too. */
int connect(int fd, __CONST_SOCKADDR_ARG addr, socklen_t len)
{
    if (len != sizeof(struct sockaddr_in) || !is_own_listener(addr.__sockaddr_in__)) {
        errno = ECONNREFUSED;
        return -1;
    }
    /* Or closed connections would soon hold every port. */
    setsockopt(fd, SOL_SOCKET, SO_LINGER, &(struct linger){.l_onoff = 1}, sizeof(struct linger));
    return (int)syscall(SYS_connect, fd, addr.__sockaddr__, len);
}

int fsync(int fd)
{
    return fd >= 0 ? 0 : -1;
}

int fdatasync(int fildes)
{
    return fsync(fildes);
}
