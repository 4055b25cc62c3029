#include "nm/shuffle/outlet.h"

#include <errno.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <unistd.h>

Outlet outlet_open(int socket, const Tls *tls)
{
    Outlet outlet = {.socket = socket};
    if (tls != NULL) {
        outlet.session = tls_accept(tls);
        SSL_set_fd(outlet.session, socket);
    }
    return outlet;
}

static void end_session(Outlet *outlet)
{
    if (outlet->session != NULL) {
        tls_say_goodbye(outlet->session);
        g_clear_pointer(&outlet->session, SSL_free);
    }
}

void outlet_close(Outlet *outlet)
{
    end_session(outlet);
    close(outlet->socket);
}

void outlet_stop_sending(Outlet *outlet)
{
    end_session(outlet);
    shutdown(outlet->socket, SHUT_WR);
}

/* Without renegotiation, only a peer that reads nothing makes OpenSSL wait the other way. */
static ssize_t outcome(Outlet *outlet, int result, int awaited)
{
    if (result > 0) {
        return result;
    }
    int kind = SSL_get_error(outlet->session, result);
    outlet->fault = tls_last_fault(outlet->session);
    errno = kind == awaited ? EAGAIN : ECONNRESET;
    return -1;
}

ssize_t outlet_receive(Outlet *outlet, void *bytes, size_t size)
{
    if (outlet->session == NULL) {
        return recv(outlet->socket, bytes, size, 0);
    }
    ERR_clear_error();
    return outcome(outlet, SSL_read(outlet->session, bytes, (int)size), SSL_ERROR_WANT_READ);
}

ssize_t outlet_send(Outlet *outlet, const void *bytes, size_t size)
{
    if (outlet->session == NULL) {
        return send(outlet->socket, bytes, size, MSG_NOSIGNAL);
    }
    ERR_clear_error();
    return outcome(outlet, SSL_write(outlet->session, bytes, (int)size), SSL_ERROR_WANT_WRITE);
}

/* With TLS, one record at a time, which is read anew after a pause: so no connection holds more. */
ssize_t outlet_send_file(Outlet *outlet, int fd, off_t *offset, size_t size)
{
    if (outlet->session == NULL) {
        return sendfile(outlet->socket, fd, offset, size);
    }
    uint8_t record[SSL3_RT_MAX_PLAIN_LENGTH];
    ssize_t got = pread(fd, record, MIN(size, sizeof record), *offset);
    ssize_t sent = got > 0 ? outlet_send(outlet, record, (size_t)got) : got;
    *offset += MAX(sent, 0);
    return sent;
}

size_t outlet_held_bytes(const Outlet *outlet)
{
    return outlet->session != NULL ? tls_session_bytes(outlet->session) : 0;
}

bool outlet_holds_input(const Outlet *outlet)
{
    return outlet->session != NULL && SSL_pending(outlet->session) > 0;
}
