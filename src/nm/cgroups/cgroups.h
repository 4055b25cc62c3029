/*
 * Containers' limits, in cgroup v1 or v2. nm/isolation.h sets them up.
 *
 *     enclosure  a container's cgroup as the loop sees it; all else here blocks
 *     cgroup     that cgroup's directories, limits and counts
 *     hierarchy  the cgroup that holds those of all containers
 *     mounts     where the machine has each controller
 *     version.h  what differs between v1.c and v2.c
 *     control    reads and writes one cgroup's files
 */
#pragma once
