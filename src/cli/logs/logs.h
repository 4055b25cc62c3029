/*
 * The parts of `weft logs`. Start at `reading`, which drives the others.
 *
 *   survey, absent   which logs the nodes have, and which nodes cannot be asked
 *   archive          those that have been uploaded
 *   inventory        both, as one list
 *   fetch, history   a log from its node, and what has been shown of it already
 *   page, listing    the output, without and with --list
 */
#pragma once
