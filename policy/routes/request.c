#include "policy/routes/request.h"

#include "common/base/url.h"

#include <string.h>
#include <strings.h>

/* Below it, Docker reads a host configuration from the body of a start. */
enum {
    OLDEST_API = VERSION(1, 24, 0)
};

const Route *const route_tables[] = {system_routes, container_routes, resource_routes,
                                     image_routes,  denied_routes,    NULL};

static bool judge_version(Judge *judge, Request *request, const char **path) {
    const char *version = text_after(*path, "v");
    if (version && *version >= '0' && *version <= '9' && strchr(version, '/')) {
        size_t length = strcspn(version, "/");
        request->version = arena_slice(judge->arena, version, length);
        *path = version + length + 1;
    }
    if (text_starts(*path, "libpod/")) {
        request->dialect = DIALECT_LIBPOD;
        *path += strlen("libpod/");
    }
    if (!request->version)
        return true;
    int number = version_parse(request->version);
    if (number < OLDEST_API)
        return judge_refuse(judge, RULE_API_VERSION,
                            "API version %s reads requests in ways that cannot be judged; use "
                            "version %s or later",
                            request->version, version_spell(judge->arena, OLDEST_API, false));
    /* What is forwarded is the number that was judged, whatever its spelling. */
    request->version = version_spell(judge->arena, number, request->dialect == DIALECT_LIBPOD);
    return true;
}

static bool matches_rest(const char *pattern, const char *path) {
    for (; *pattern == *path && *pattern; path++)
        pattern++;
    return *pattern == '*' || *pattern == *path;
}

static bool matches(const Route *route, const char *path, Bytes *name) {
    const char *pattern = route->path;
    for (; *pattern == *path && *pattern && *pattern != '{'; path++)
        pattern++;
    if (*pattern != '{')
        return *pattern == '*' || *pattern == *path;
    pattern += strlen("{}");
    size_t length = strcspn(path, "/");
    if ((route->flags & ROUTE_SLASHED_NAME) && strlen(path) > strlen(pattern))
        length = strlen(path) - strlen(pattern);
    *name = (Bytes){path, length};
    return length && matches_rest(pattern, path + length);
}

static const Route *find_route(const Request *request, const char *path, Bytes *name) {
    unsigned excluded = request->dialect == DIALECT_LIBPOD ? ROUTE_DOCKER_ONLY : ROUTE_LIBPOD_ONLY;
    for (size_t i = 0; route_tables[i]; i++) {
        for (const Route *route = route_tables[i]; route->path; route++) {
            if (*route->path != *path && *route->path != '*')
                continue;
            *name = (Bytes){0};
            if (!(route->flags & excluded) && matches(route, path, name) &&
                (!route->methods || text_among(request->method, route->methods)))
                return route;
        }
    }
    return NULL;
}

/* The engines clean a path before they route it. */
static bool stays_in_its_slot(Arena *arena, const Route *route, const char *name) {
    if (!(route->flags & ROUTE_SLASHED_NAME))
        return !strchr(name, '/') && !text_among(name, ". ..") && *name;
    Strings parts = strings_split(arena, name, '/');
    return !strings_have(&parts, "") && !strings_have(&parts, ".") && !strings_have(&parts, "..");
}

static bool judge_name(Judge *judge, Request *request, Bytes encoded) {
    const char *name = url_decode(judge->arena, encoded, false);
    /* Docker reports container names with a slash before them, and takes them back so. */
    if (name && request->route->object == OBJECT_CONTAINER)
        name += *name == '/';
    if (!name || !stays_in_its_slot(judge->arena, request->route, name))
        return judge_refuse(judge, RULE_MALFORMED,
                            "\"%.*s\" in the path is not a name; give a plain name or an ID",
                            (int)encoded.length, encoded.data);
    request->name = name;
    return true;
}

static bool passes(const Route *route, const char *header) {
    static const char session[] = "X-Docker-Expose-Session-";
    if (route->action == ACTION_SESSION)
        return strncasecmp(header, session, strlen(session)) == 0;
    return (route->flags & ROUTE_CREDENTIALS) && (text_equals_folded(header, "X-Registry-Auth") ||
                                                  text_equals_folded(header, "X-Registry-Config"));
}

static bool judge_headers(Judge *judge, Request *request, const Pairs *headers) {
    for (size_t i = 0; i < headers->count; i++) {
        const Pair *header = &headers->items[i];
        if (!passes(request->route, header->key))
            continue;
        const char *earlier = pairs_get(&request->headers, header->key);
        if (earlier && !text_equals_folded(header->key, "X-Docker-Expose-Session-Grpc-Method"))
            return judge_refuse(judge, RULE_AMBIGUOUS_FIELD,
                                "the header %s is repeated; send it once", header->key);
        pairs_add(judge->arena, &request->headers, header->key, header->value);
    }
    if (request->route->body != BODY_UPLOAD)
        return true;
    const char *type = pairs_get(headers, "Content-Type");
    if (type && strncasecmp(type, "multipart/", strlen("multipart/")) == 0)
        return judge_refuse(judge, RULE_DENIED_BUILD_PARAMETER,
                            "a multipart body can carry parameters and further contexts; send one "
                            "tar archive that holds all the files");
    /* With a form's type, the body would be read as more query. */
    pairs_add(judge->arena, &request->headers, "Content-Type", "application/x-tar");
    return true;
}

bool request_route(Judge *judge, const char *method, const char *target, const Pairs *headers,
                   Request *request) {
    size_t path_length = strcspn(target, "?");
    *request = (Request){.method = method, .path = arena_slice(judge->arena, target, path_length)};
    const char *path = text_after(request->path, "/");
    if (!path)
        return judge_fail(judge, 400, "the request target must be a path that starts with /");
    if (!judge_version(judge, request, &path))
        return false;
    Bytes name;
    const Route *route = find_route(request, path, &name);
    if (!route)
        return judge_refuse(judge, RULE_UNKNOWN_ENDPOINT,
                            "%s %s is not an endpoint that the gateway knows; check the method and "
                            "the path, or ask the user to run this outside the sandbox",
                            method, request->path);
    if (route->action == ACTION_DENY)
        return judge_refuse(judge, RULE_DENIED_ENDPOINT, "%s %s is not allowed: %s", method,
                            request->path, route->advice);
    request->route = route;
    request->raw_query = target + path_length + (target[path_length] == '?');
    return (!name.data || judge_name(judge, request, name)) &&
           judge_headers(judge, request, headers);
}

bool request_decode_body(Judge *judge, Bytes bytes, Request *request) {
    const char *problem = NULL;
    Json *body = bytes.length ? json_parse(judge->arena, bytes, &problem) : NULL;
    if (text_starts(problem, JSON_DUPLICATE))
        return judge_refuse(judge, RULE_AMBIGUOUS_FIELD,
                            "the body has a %s, which engines merge; send each key once", problem);
    if (problem)
        return judge_refuse(judge, RULE_MALFORMED,
                            "the body is not usable JSON: %s; send one JSON object", problem);
    if (!body || body->type == JSON_NULL)
        body = json_new(judge->arena, JSON_OBJECT);
    if (!json_is(body, JSON_OBJECT))
        return judge_refuse(judge, RULE_MALFORMED, "the body is not a JSON object; send one");
    request->body = body;
    return true;
}

const char *request_target(const Judge *judge, const Request *request) {
    bool libpod = request->dialect == DIALECT_LIBPOD;
    Text target = {.arena = judge->arena};
    /* Without a prefix, Podman would look for the word `libpod` in the query. */
    if (request->version || request->route->action != ACTION_PING) {
        text_add(&target, "/v");
        text_add(&target, request->version
                              ? request->version
                              : engine_version_for(judge->engine, judge->arena, libpod));
    }
    text_add(&target, libpod ? "/libpod/" : "/");
    const char *pattern = request->route->path;
    size_t before = strcspn(pattern, "{");
    text_add_bytes(&target, (Bytes){pattern, before});
    if (pattern[before]) {
        url_encode(&target, request->name, request->route->flags & ROUTE_SLASHED_NAME ? "/:@" : "");
        text_add(&target, pattern + before + strlen("{}"));
    }
    url_add_query(&target, &request->query);
    return text_string(&target);
}

bool request_flag(const Request *request, const char *key) {
    return text_equals(pairs_get(&request->query, key), "true");
}

int request_version(const Judge *judge, const Request *request) {
    if (request->version)
        return version_parse(request->version);
    return request->dialect == DIALECT_LIBPOD ? judge->engine->version : judge->engine->api_version;
}

Json *request_filters(Arena *arena, const Request *request) {
    const char *filters = pairs_get(&request->query, "filters");
    return filters ? json_parse_reply(arena, bytes_of(filters)) : json_new(arena, JSON_OBJECT);
}
