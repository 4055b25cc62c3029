/* What the two halves of the daemon's side share. */
#pragma once

#include "nm/launcher/launcher.h"
#include "nm/launcher/policy.h"
#include "nm/launcher/request.h"

struct Launcher {
    Loop *loop;
    char *programs;
    Policy *policy; /* NULL if the daemon does everything itself */
    pid_t pid;      /* 0 until it is started */
    int socket;
    struct event *watch;
    LauncherLostFunc on_lost;
    void *on_lost_data;
};

/* Sends `request` with `details`, which may be NULL. Gives the socket for the reply, or -1. */
int launcher_send(const Launcher *launcher, Request *request, GVariant *details, GError **error);

/* Fails, saying what to do, if the daemon's own directories are another user's. */
bool launcher_check_directories(const Launcher *launcher, GError **error);
