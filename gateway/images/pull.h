/* Decides whether an image is pulled. A pull moves a tag, so a tag that is not the project's is
 * left as it is. In a task. */
#pragma once

#include "gateway/images/store.h"
#include "policy/builds/build_query.h"
#include "policy/images/reference.h"

typedef struct {
    const char *text;     /* a reference or ID */
    const char *platform; /* "OS/ARCH[/VARIANT]", or NULL */
    PullPolicy policy;
    bool unverified_tls;
} PullSpec;

typedef struct {
    LocalImage local;
    bool needed;
    const char *kept; /* why a newer image was not looked for, or NULL */
    ImageName name;
    const char *text; /* what to pull */
    Strings unprotected;
} PullPlan;

bool pull_plan(Context *context, const PullSpec *spec, PullPlan *plan);
/* Sets the keys of @query that name what to pull, in the context's dialect. */
void pull_name_in_query(Context *context, const PullPlan *plan, Pairs *query);
/* After the engine has pulled: enters the tag and the image in the ledger. */
void pull_record(Context *context, const PullPlan *plan);

/* For a build: gives the local image, and pulls it first if need be. @credentials are the headers
 * that the client sent. */
bool pull_obtain(Context *context, const PullSpec *spec, const Pairs *credentials,
                 LocalImage *image);
