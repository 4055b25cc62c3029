/*
 * Hadoop IPC, in both roles. Other folders mostly need server.h or client.h.
 *
 *   frame, wrap, channel      frames, their protection, and the socket that carries them
 *   protocols, errors         Hadoop's names for our services and our error codes
 *   client, client_login      calls, and what is said before the first
 *   server                    the port, its limits and its tables of methods
 *   server_connection         one peer's frames
 *   server_login              who that is, by server_token or server_kerberos
 *   server_call, orphans      one call, from its request to its answer; those whose peer has left
 *   security, principals      this process's login, and whether a peer's is the expected one
 *   policy, proxy_users       who may use a protocol, and who may act for whom
 */
#pragma once
