/* The HDFS tokens that an application needs under Kerberos, since its nodes have no ticket. */
#pragma once

#include "cli/remote.h"
#include "cli/run/plan.h"

/*
 * Gives the plan a token for the file system of each of its files. Those for the default one and
 * for the log directory it can run without, so a failure to get them is only a warning. It blocks.
 */
bool plan_get_tokens(Plan *plan, const Arguments *arguments, const Remote *remote, Arena *arena,
                     GError **error);
