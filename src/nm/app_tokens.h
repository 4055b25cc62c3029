/*
 * The credentials with which the node acts for an application: those that its containers came with,
 * and over them any that the ResourceManager has got for it since. They are stored with its state.
 */
#pragma once

#include "nm/daemon.h"
#include "proto/tracker.pb-c.h"

#define KEPT_TOKENS "tokens"

AppTokens *app_tokens_new(NodeManager *nm);
void app_tokens_free(AppTokens *tokens);

/* A container starts. As in Hadoop, the first one's credentials are the application's. */
void app_tokens_adopt(AppTokens *tokens, AppId app, Blob credentials);

/* Takes those in a heartbeat's reply. They may come before the application does. */
void app_tokens_follow(AppTokens *tokens, const Pb__HeartbeatReply *reply);

/* Each gives a credentials file, good for this turn of the loop while `arena` lasts. */
Blob app_tokens_for_logs(const AppTokens *tokens, AppId app, Arena *arena);
Blob app_tokens_for_download(const AppTokens *tokens, AppId app, Blob containers, Arena *arena);

void app_tokens_forget(AppTokens *tokens, AppId app);

/* For recovery.c. */
void app_tokens_restore(AppTokens *tokens, AppId app, const Pb__KeptTokens *kept);
