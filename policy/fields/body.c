/* Walks a body with its table, then takes the steps that need the body as a whole. */
#include "policy/fields/body.h"

#include "policy/fields/schema.h"
#include "policy/fields/tables.h"
#include "policy/images/reference.h"

/* Docker up to 26 reads HostConfig's fields at the top level too. */
static bool is_in_its_place(Json *member, void *judge) {
    const char *name = NULL;
    if (schema_find(docker_container_fields, member->key, &name) ||
        !schema_find(docker_host_fields, member->key, &name))
        return true;
    if (!field_is_blank(member))
        judge_refuse(judge, RULE_AMBIGUOUS_FIELD,
                     "%s stands at the top level, where only some engines read it; move it into "
                     "HostConfig",
                     member->key);
    return false;
}

static bool judge_image_name(Walk *walk) {
    const char *key = walk_spell(walk, "Image", "image");
    const char *image = json_text_or(json_get(walk->request->body, key), "");
    if (!*image)
        return judge_refuse(walk->judge, RULE_MALFORMED, "%s is missing; name an image", key);
    walk->findings->image = image;
    return reference_judge_lookup(walk->judge, image);
}

static bool finish_container(Walk *walk) {
    Json *body = walk->request->body;
    if (walk->findings->asked_privileged && !walk->findings->binds)
        return body_refuse_privileged(walk->judge);
    bool placed = walk_is_libpod(walk)
                      ? finish_libpod_networks(walk)
                      : finish_docker_networks(walk) && finish_declared_volumes(walk);
    if (!placed || !finish_ports(walk) || !finish_limits(walk) || !judge_image_name(walk))
        return false;
    if (walk_is_libpod(walk)) {
        /* If these two were left out, Podman would take them from its own configuration. */
        json_set(body, "privileged", json_new_bool(walk->arena, false));
        json_set_string(walk->arena, body, "sdnotifyMode", "ignore");
    }
    finish_tmpfs(walk, walk->findings->volumes_from != NULL);
    finish_capabilities(walk);
    finish_environment(walk);
    finish_labels(walk, walk_spell(walk, "Labels", "labels"));
    return true;
}

static bool finish_pod(Walk *walk) {
    if (!finish_libpod_networks(walk) || !finish_ports(walk))
        return false;
    finish_tmpfs(walk, walk->findings->volumes_from != NULL);
    finish_labels(walk, "labels");
    return true;
}

static bool finish_volume(Walk *walk) {
    finish_labels(walk, "Labels");
    return true;
}

static bool finish_network(Walk *walk) {
    /* Without this, Docker before 25 makes a second network of a name that is taken. */
    if (!walk_is_libpod(walk))
        json_set(walk->request->body, "CheckDuplicate", json_new_bool(walk->arena, true));
    finish_labels(walk, walk_spell(walk, "Labels", "labels"));
    return true;
}

static bool finish_attachment(Walk *walk) {
    return json_get_folded(walk->request->body, "Container") ||
           judge_refuse(walk->judge, RULE_MALFORMED, "Container is missing; name a container");
}

static bool finish_commit(Walk *walk) {
    finish_commit_labels(walk);
    return true;
}

static const struct {
    const Field *docker, *libpod;
    bool (*finish)(Walk *walk);
} bodies[] = {
    [BODY_CONTAINER] = {docker_container_fields, libpod_container_fields, finish_container},
    [BODY_POD] = {NULL, libpod_pod_fields, finish_pod},
    [BODY_UPDATE] = {docker_update_fields, libpod_update_fields, finish_limits},
    [BODY_EXEC] = {exec_fields, exec_fields},
    [BODY_EXEC_START] = {exec_start_fields, exec_start_fields},
    [BODY_VOLUME] = {docker_volume_fields, libpod_volume_fields, finish_volume},
    [BODY_NETWORK] = {docker_network_fields, libpod_network_fields, finish_network},
    [BODY_NETWORK_UPDATE] = {NULL, libpod_network_update_fields},
    [BODY_CONNECT] = {docker_connect_fields, libpod_connect_fields, finish_attachment},
    [BODY_DISCONNECT] = {disconnect_fields, disconnect_fields, finish_attachment},
    [BODY_COMMIT] = {docker_config_fields, docker_config_fields, finish_commit},
    [BODY_EXEC_REMOVE] = {NULL, libpod_exec_remove_fields},
    [BODY_AUTH] = {auth_fields, auth_fields},
};

const Field *body_fields(BodyKind kind, Dialect dialect) {
    if ((size_t)kind >= COUNT(bodies))
        return NULL;
    return dialect == DIALECT_LIBPOD ? bodies[kind].libpod : bodies[kind].docker;
}

/* A decision that was made after memory ran out may rest on missing data. */
static bool conclude(Judge *judge, bool allowed) {
    if (!judge->arena->failed)
        return allowed;
    judge->verdict.status = 0;
    return judge_out_of_memory(judge);
}

bool body_judge(Judge *judge, Request *request, Findings *findings) {
    Walk walk = {.judge = judge, .arena = judge->arena, .request = request, .findings = findings};
    BodyKind kind = request->route->body;
    const Field *table = body_fields(kind, request->dialect);
    *findings = (Findings){0};
    if (!table || !json_is(request->body, JSON_OBJECT))
        return judge_refuse(judge, RULE_MALFORMED, "the body is not a JSON object for this route");
    if (table == docker_container_fields)
        json_filter(request->body, is_in_its_place, judge);
    return conclude(judge, !judge->verdict.status && schema_walk(&walk, table, request->body) &&
                               (!bodies[kind].finish || bodies[kind].finish(&walk)));
}

bool body_judge_image(Judge *judge, Request *request, const Json *image, Findings *findings) {
    Walk walk = {.judge = judge, .arena = judge->arena, .request = request, .findings = findings};
    if (json_first(JSON_AT(image, "Config", "Volumes")))
        findings->anonymous_volumes = true;
    return conclude(judge, image_annotations(&walk, image) && image_labels(&walk, image) &&
                               image_ports(&walk, image) && image_environment(&walk, image));
}

bool body_judge_pod(Judge *judge, Request *request, const Json *pod, Findings *findings) {
    Walk walk = {.judge = judge, .arena = judge->arena, .request = request, .findings = findings};
    finish_tmpfs(&walk, !json_is_empty(JSON_AT(pod, "Labels", LABEL_BINDS)));
    return conclude(judge, pod_networks(&walk, pod));
}
