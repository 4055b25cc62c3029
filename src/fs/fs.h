/*
 * Files, on this machine and on Hadoop's file systems. Whatever touches one blocks.
 *
 *     filesystem  Hadoop's file systems, by URL. Behind backend.h are local.c, hdfs/ and shell/,
 *                 which share `location`, `settings` and `wait`
 *     delegation  the delegation tokens of HDFS
 *     fetch       the order for one download, which the program in fetcher/ carries out
 *     tree        local files among which a container may have laid links
 *     dir_lock    keeps a second daemon out of a directory
 */
#pragma once
