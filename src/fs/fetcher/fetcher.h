/*
 * The program weft-fetch, whose contract is in fs/fetch.h.
 *
 *     main.c             builds the copy aside, and renames it
 *     local.c, remote.c  the two kinds of source
 *     download           what they share: Hadoop's rules, and the making of the copy
 *     unpack             archives
 *     quota.h            how much may be written
 */
#pragma once
