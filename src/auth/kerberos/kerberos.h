/*
 * What is behind auth/kerberos.h, which is all that other folders include.
 *
 *   library    errors of MIT's libraries, and threads that may outlive main()
 *   keys       a keytab, in memory
 *   tickets    a service's tickets, and their renewal
 *   login      who this process is
 *   context    one exchange with a peer
 *   steps      that on threads
 */
#pragma once
