/* The Fair Scheduler's side of queueconf/placement.h. It gives a full path. */
#pragma once

#include "queueconf/placement.h"

char *fair_choose_queue(Cluster *cluster, const Applicant *applicant, GError **error);
