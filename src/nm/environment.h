/* The variables that an application and the operator give a container. Values are shell text. */
#pragma once

#include "nm/launch_plan.h"
#include "nm/site_environment.h"

typedef struct Environment Environment;

/* The plan's variables, and then yarn.nodemanager.admin-env and force.path on top of them. */
Environment *environment_new(const LaunchPlan *plan, const Conf *conf, const SiteEnvironment *site);
void environment_free(Environment *environment);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Environment, environment_free)

bool environment_has(const Environment *environment, const char *name);

/* Visits each variable once: after those that its value refers to, and otherwise as they came. */
typedef void (*VariableFunc)(const char *name, const char *value, void *data);
void environment_visit(Environment *environment, VariableFunc visit, void *data);
