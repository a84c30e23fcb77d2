/* The two calls that last as long as a build: the build itself, and its progress. */
#pragma once

#include "gateway/buildkit/errand.h"

/* Gives a routed call the facts that its judge asks for. */
bool build_gather_facts(Errand *errand);
/* Runs a judged build, and sets and records its tags before the client hears of the end. */
bool build_serve(Errand *errand);
/* Relays a build's progress, and holds back its end until the build is settled. */
bool build_serve_progress(Errand *errand);
/* Whether @errand is a further call of a build that never reached the engine. */
bool build_was_refused(const Errand *errand);
/* Lets the progress of @errand's build end, after @notes (may be NULL). It does nothing for
 * another kind of call, or a second time. */
void build_settle(Errand *errand, const Strings *notes);
