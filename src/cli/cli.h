/*
 * The `weft` program. Each command is the file of its name, and its parts are in the folder of that
 * name. What several commands share is here:
 *
 *   main, subcommand, arguments   finding the command, its options and its help
 *   daemon                        the start of `weft resourcemanager` and `weft nodemanager`
 *   remote, rest                  the cluster, and blocking calls to it by RPC and by HTTP
 *   report, members               reading its replies, in protobuf and in JSON
 *   app_ids, app_list             short ids; choosing among applications, and their table
 *   queue_tree, waits             the queues, and why an application waits
 *   log_cursor, node_batches      a place in a container's log; the option --nodes
 *   print, table, terminal, units results, on standard output
 *   message                       everything else, on standard error
 */
#pragma once
