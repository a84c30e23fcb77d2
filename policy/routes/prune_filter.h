/* A prune's filters, applied by the gateway: the engines' own cannot be narrowed to a project. */
#pragma once

#include "policy/routes/request.h"

typedef struct {
    const Json *labels, *excluded_labels;
    double until;       /* seconds since 1970; only what is older goes */
    bool named_volumes; /* and not only anonymous ones */
} PruneFilter;

bool prune_filter_read(Judge *judge, const Request *request, double now, PruneFilter *filter);
/* @created is a Unix time or a timestamp, as the engine lists it. */
bool prune_filter_selects(const PruneFilter *filter, const Json *labels, const Json *created);
/* A Unix time, an RFC 3339 time or date (local without a zone), or a Go duration before @now. */
bool moment_parse(const char *text, double now, double *moment);
