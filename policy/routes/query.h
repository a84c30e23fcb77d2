#pragma once

#include "policy/routes/request.h"

enum {
    QUERY_KEYS_MAX = 4096
};

/* Fills request->query from the raw @query, by the keys that request->route allows. */
bool query_judge(Judge *judge, const char *query, Request *request);
