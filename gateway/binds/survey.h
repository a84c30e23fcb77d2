/* Gathers the facts about the host's files that a plan is made from. It changes nothing. */
#pragma once

#include "gateway/binds/sensitive.h"
#include "gateway/relay/exchange.h"

/* Resolves the links in bind->source, and judges where that leads. */
bool survey_source(Exchange *exchange, const Sensitive *sensitive, Mount *bind);
/* Judges bind->path again, which must have no links. */
bool survey_path(Exchange *exchange, const Sensitive *sensitive, Mount *bind);
/* Adds the guards to a plan that holds the client's mounts. */
bool survey_guards(Exchange *exchange, Sensitive *sensitive, Plan *plan);
/* Always false: the refusal for a path that is not what it was. */
bool survey_refuse_changed(Judge *judge, const char *path, Shape shape);
