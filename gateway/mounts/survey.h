/* Gathers the facts about the host's files that a plan is made from. It changes nothing. */
#pragma once

#include "gateway/mounts/sensitive.h"
#include "policy/fields/findings.h"

/* Resolves the links in bind.source, judges where that leads, and adds the bind to @plan. */
bool survey_add_bind(Context *context, const Sensitive *sensitive, Plan *plan, Mount bind);
bool survey_add_binds(Context *context, const Sensitive *sensitive, const Bind *binds, Plan *plan);
/* Judges bind->path again, which must have no links. */
bool survey_path(Context *context, const Sensitive *sensitive, Mount *bind);
/* In a task: adds the guards to a plan that holds the client's mounts. It may make a bind
 * read-only. */
bool survey_guards(Context *context, Sensitive *sensitive, Plan *plan);
/* Tells the client which of its files the guards of @plan hide. */
void survey_warn_of_masks(Judge *judge, const Plan *plan);
/* Always false: the refusal for a path that is not what it was. */
bool survey_refuse_changed(Judge *judge, const char *path, Shape shape);
