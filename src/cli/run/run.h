/*
 * The parts of `weft run`, which is the master of its own application.
 *
 *   plan, launch_line, tokens    what is to be run, its command line, and its access to HDFS
 *   master                       the calls to the scheduler
 *   tasks                        each container, from its grant to its end
 *   stream, console              its output, from its node to the terminal
 *   progress, outcome            what is said meanwhile, and at the end
 */
#pragma once
