/* policy/routes: the tables of routes and query keys, and the code that holds a request to them. It
 * uses policy/. A Request lives in the judge's arena, and points at a row of the constant tables.
 *
 * The engine never gets the client's bytes: it gets this Request, encoded afresh. */
#pragma once

#include "common/base/json.h"
#include "policy/routes/route.h"

typedef struct {
    const char *method;
    const char *path; /* as the client sent it: for messages only */
    const Route *route;
    Dialect dialect;
    const char *version;   /* "1.45"; NULL if the client named none */
    const char *name;      /* the route's `{}`, decoded; later the full ID */
    const char *raw_query; /* as the client sent it */
    Pairs query;           /* allowed keys only, in the table's spelling */
    Pairs headers;         /* allowed headers only */
    Json *body;
} Request;

/* Finds the route of @method and @target, and judges its version, name and @headers.
 * Needs no engine: judge->engine may be NULL. */
bool request_route(Judge *judge, const char *method, const char *target, const Pairs *headers,
                   Request *request);
/* The next step: fills request->query with the keys and values as judge->engine reads them. */
bool request_judge_query(Judge *judge, Request *request);
/* Parses @bytes into request->body, for a route with a JSON body. Nothing, or null, is {}. */
bool request_decode_body(Judge *judge, Bytes bytes, Request *request);
/* The target to forward: version prefix, path and query. */
const char *request_target(const Judge *judge, const Request *request);
/* Whether a QUERY_BOOL key is there and true. */
bool request_flag(const Request *request, const char *key);
/* The `filters` of the query as {"key":{"value":true}}; empty if there are none. */
Json *request_filters(Arena *arena, const Request *request);
/* The API version that the engine will apply. */
int request_version(const Judge *judge, const Request *request);
