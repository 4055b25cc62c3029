/* Starts and closes attempts. What follows from the end of one is decided in apps.c. */
#pragma once

#include "sched/cluster/state.h"

/* Adds the application's next attempt, and asks for its master. */
void attempts_start(Cluster *cluster, App *app);

/* The engine has granted the master's container. */
void attempts_launch_master(Cluster *cluster, Container *container);

/* Its master is known to have started. */
void attempts_note_launch(Cluster *cluster, Attempt *attempt);

/* A recovered attempt goes on: its master is taken to run, and has to register again. */
void attempts_resume(Cluster *cluster, Attempt *attempt);

/* That master turns out never to have been started, so a container is asked for again. */
void attempts_reschedule(Cluster *cluster, Attempt *attempt);

/* Takes back all that the attempt has asked for and has not been told of. */
void attempts_withdraw_demand(Cluster *cluster, App *app);

/*
 * Winds up an attempt that has just ended: its master, its demand and its containers. With
 * `hand_over`, running containers, the blacklist and news of ends are left for the next attempt.
 */
void attempts_close(Cluster *cluster, Attempt *attempt, bool hand_over);
