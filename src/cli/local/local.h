/*
 * The parts of `weft local`.
 *
 *   labels    its options --label, --merge and --tag
 *   place     its directory, and the lock by which other commands find it
 *   site      its ports and configuration files
 *   daemons   its processes
 */
#pragma once
