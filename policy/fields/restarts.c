/* The ways in which an engine starts a container again without a request. */
#include "policy/fields/walk.h"

enum {
    ON_FAILURE_RESTART = 3 /* libpod's number for --health-on-failure=restart */
};

static bool restarts(const char *policy) {
    return policy && *policy && !text_among(policy, "no never");
}

static bool forbid_docker(Walk *walk) {
    Json *policy = json_get(walk_host_settings(walk), "RestartPolicy");
    if (!restarts(json_text(json_get(policy, "Name"))))
        return false;
    json_set_string(walk->arena, policy, "Name", "no");
    json_remove(policy, "MaximumRetryCount");
    return true;
}

static bool remove_if(bool condition, Json *object, const char *key) {
    return condition && json_remove(object, key);
}

static bool forbid_libpod_create(Arena *arena, Json *body) {
    bool asked = restarts(json_text(json_get(body, "restart_policy")));
    /* Set explicitly, or the container would take its pod's policy. */
    json_set_string(arena, body, "restart_policy", "no");
    json_remove(body, "restart_tries");
    const char *action = "health_check_on_failure_action";
    asked |=
        remove_if(json_integer_or(json_get(body, action), 0) == ON_FAILURE_RESTART, body, action);
    Json *startup = json_get(body, "startupHealthConfig");
    asked |= remove_if(!json_is_empty(json_get(startup, "Retries")), startup, "Retries");
    return asked;
}

static bool forbid_libpod_update(Arena *arena, Request *request) {
    Json *body = request->body;
    bool asked = restarts(pairs_get(&request->query, "restartPolicy"));
    if (asked) {
        pairs_set(arena, &request->query, "restartPolicy", "no");
        pairs_remove(&request->query, "restartRetries");
    }
    const char *action = "health_on_failure", *retries = "health_startup_retries";
    asked |= remove_if(text_equals(json_text(json_get(body, action)), "restart"), body, action);
    asked |= remove_if(!json_is_empty(json_get(body, retries)), body, retries);
    return asked;
}

void body_forbid_unseen_starts(Judge *judge, Request *request) {
    Walk walk = {.judge = judge, .arena = judge->arena, .request = request};
    bool asked = !walk_is_libpod(&walk) ? forbid_docker(&walk)
                 : request->route->body == BODY_UPDATE
                     ? forbid_libpod_update(walk.arena, request)
                     : forbid_libpod_create(walk.arena, request->body);
    if (asked)
        judge_warn(judge, "automatic restarts are turned off: the gateway must see each start of a "
                          "container that has bind mounts");
}
