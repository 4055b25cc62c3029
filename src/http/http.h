/*
 * HTTP in both roles, on libevent's evhttp. It knows nothing of YARN's routes.
 *
 * A request passes through these in turn. A daemon needs only server.h and request.h.
 *   server    connections, and the limits on them
 *   request   the URL and the headers, decoded
 *   login     who the caller is; `guard` has what is demanded of it, and `cookie` its proof
 *   router    the route, and its access rule
 *   body      JSON, or XML by way of `xml_body`
 *   reply     whole, in slices or from a file; `writer` makes its JSON or XML
 *
 * Calling others:
 *   client    one request; `agent` says with what TLS and what login
 *   download  whole JSON replies, for commands
 *   relay     another server's reply, as the answer to a request
 *
 * `tls` and `keystore` serve both roles, and the shuffle too.
 */
#pragma once
