#include "gateway/binds/targets.h"

#include "gateway/binds/mountinfo.h"

enum {
    PROBED_MAX = 512
};

bool targets_can_move(const Plan *plan) {
    return plan_guarded_depth(plan) > 1;
}

static bool refuse_link(Judge *judge, const char *link, const char *leads_to) {
    return !link ||
           judge_refuse(judge, RULE_PROTECTED_PATH,
                        "%s is a symbolic link in the container, which could divert the "
                        "guards of protected paths; spell the mount's target with %s instead",
                        link, leads_to);
}

static bool check_image(Exchange *exchange, const Json *inspect, const Strings *paths) {
    const Json *variant = json_get(inspect, "ImageManifestDescriptor");
    const char *index = json_text_or(json_get(inspect, "Image"), "-");
    const char *image = json_text_or(json_get(variant, "digest"), index);
    Binds *binds = exchange->gateway->binds;
    Strings unknown = {0};
    for (size_t i = 0; i < paths->count; i++)
        if (!strings_have(&binds->probed,
                          arena_format(exchange->arena, "%s %s", image, paths->items[i])))
            strings_add(exchange->arena, &unknown, paths->items[i]);
    if (!unknown.count)
        return true;
    Pinning pinning = binds_pinning(exchange);
    const char *link = NULL, *leads_to = NULL;
    if (!pins_probe_image(&pinning, index, variant, &unknown, &link, &leads_to) ||
        !refuse_link(&exchange->judge, link, leads_to))
        return false;
    Arena *arena = &binds->probed_arena;
    if (binds->probed.count > PROBED_MAX || arena->failed) {
        arena_deinit(arena);
        *arena = (Arena){0};
        binds->probed = (Strings){0};
    }
    for (size_t i = 0; i < unknown.count; i++)
        strings_add(arena, &binds->probed, arena_format(arena, "%s %s", image, unknown.items[i]));
    return true;
}

typedef enum {
    PLACES_UNKNOWN,
    PLACES_KEPT,
    PLACES_MOVED
} Places;

/* A running container whose mounts are all where they were made has no link on the way to them. */
static Places find_places(Arena *arena, const Plan *plan, const Json *inspect,
                          const Strings *paths) {
    Strings points;
    if (!container_runs(inspect) ||
        !mountinfo_of_container(arena, container_pid(inspect), plan, &points))
        return PLACES_UNKNOWN;
    const Mount *mount;
    LIST_EACH(mount, plan->first)
        if (mount_is_asked(mount) && strings_have(paths, mount->target) &&
            !strings_have(&points, mount->target))
            return PLACES_MOVED;
    return PLACES_KEPT;
}

bool targets_confirm(Exchange *exchange, const Hold *hold, const Json *inspect) {
    Strings paths = plan_paths_to_probe(exchange->arena, &hold->plan);
    return !targets_can_move(&hold->plan) ||
           find_places(exchange->arena, &hold->plan, inspect, &paths) != PLACES_MOVED ||
           judge_refuse(
               &exchange->judge, RULE_BIND_CHANGED,
               "the container has renamed a directory above one of its mounts; restart it");
}

bool targets_check(Exchange *exchange, Tracked *tracked, const Hold *hold, const Json *inspect) {
    Judge *judge = &exchange->judge;
    Strings paths = plan_paths_to_probe(judge->arena, &hold->plan);
    if (judge->arena->failed)
        return judge_fail(judge, 503, "out of memory");
    if (!paths.count || find_places(judge->arena, &hold->plan, inspect, &paths) == PLACES_KEPT)
        return true;
    /* An engine that copies past the mounts can replace even a mount point. */
    bool may_differ = targets_can_move(&hold->plan)
                          ? !tracked->pristine
                          : tracked->copied_into && pins_mounts_ahead(judge->engine);
    /* Before 28, Docker does not say which variant of its image a container has. */
    may_differ |= judge->engine->containerd_store && !json_get(inspect, "ImageManifestDescriptor");
    if (!may_differ)
        return check_image(exchange, inspect, &paths);
    Pinning pinning = binds_pinning(exchange);
    const char *link = NULL, *leads_to = NULL;
    return pins_probe_container(&pinning, tracked->id, &paths, &link, &leads_to) &&
           refuse_link(judge, link, leads_to);
}
