/* Rules of the field tables that the gateway also applies by themselves. */
#pragma once

#include "policy/routes/request.h"

/* Whether a new or renamed object may have @name. NULL and "" leave the choice to the engine. */
bool body_judge_name(Judge *judge, ObjectKind kind, const char *name);
/* Whether @name means the engine's default bridge, for which project->network stands in. */
bool body_is_default_network(const Judge *judge, const char *name);
/* Always false: the refusal for findings->asked_privileged. */
bool body_refuse_privileged(Judge *judge);
/* At start: whether today's policy still grants what LABEL_ALLOWANCES in @labels records. */
bool body_allowances_hold(Judge *judge, const Json *labels);

/* These work on a judged container create, in either dialect. */
Json *body_labels(Arena *arena, Request *request);
/* Adds the variable unless the client set it. */
void body_default_env(Arena *arena, Request *request, const char *name, const char *value);
/* For a create or update of a container with project binds: turns off, with a warning, each way
 * in which the engine would start it unseen. */
void body_forbid_unseen_starts(Judge *judge, Request *request);
