/* A user's groups as the system's name service has them. */
#pragma once

/*
 * Names, the primary group's first, for g_strfreev(); none if the user is unknown. It BLOCKS, on a
 * directory server perhaps, and may be called on any thread.
 */
char **system_groups_of(const char *user);
