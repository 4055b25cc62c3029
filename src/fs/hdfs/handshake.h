/* The login to a DataNode's data port: DIGEST-MD5, and then perhaps the keys of a cipher. */
#pragma once

#include "fs/hdfs/conduit.h"

typedef struct {
    const char *user_name;
    Blob password;
    Protections protections;
    CipherSuite suite; /* to offer, at the level privacy */
} Handshake;

/*
 * Over a `conduit` that has just been opened, and that then protects all it carries as agreed.
 * ERROR_BAD_TOKEN means that the DataNode does not know the NameNode's key that was used.
 */
bool handshake_run(Conduit *conduit, const Handshake *handshake, GError **error);
