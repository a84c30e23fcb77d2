/* A prune's filters, applied by the gateway: the engines' own cannot be narrowed to a project. */
#pragma once

#include "policy/routes/request.h"

typedef struct {
    const Json *labels, *excluded_labels;
    double until; /* seconds since 1970; only what is older goes */
    bool named_volumes, anonymous_volumes;
    bool tagged_images;  /* and not only dangling ones */
    bool label_patterns; /* Podman's: `*` in a key, and `key=` for any value */
} PruneFilter;

bool prune_filter_read(Judge *judge, const Request *request, double now, PruneFilter *filter);
/* @created is a Unix time or a timestamp, as the engine lists it. */
bool prune_filter_selects(const PruneFilter *filter, const Json *labels, const Json *created);
