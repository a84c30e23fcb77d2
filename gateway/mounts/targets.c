#include "gateway/mounts/targets.h"

#include "gateway/mounts/mountinfo.h"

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

static bool check_image(Context *context, const Json *inspect, const Strings *paths) {
    const Json *variant = json_get(inspect, "ImageManifestDescriptor");
    const char *index = json_text_or(json_get(inspect, "Image"), "-");
    const char *image = json_text_or(json_get(variant, "digest"), index);
    Mounts *mounts = context->gateway->mounts;
    Strings unknown = {0};
    for (size_t i = 0; i < paths->count; i++)
        if (!strings_have(&mounts->probed,
                          arena_format(context->arena, "%s %s", image, paths->items[i])))
            strings_add(context->arena, &unknown, paths->items[i]);
    if (!unknown.count)
        return true;
    Pinning pinning = mounts_pinning(context);
    const char *link = NULL, *leads_to = NULL;
    if (!pins_probe_image(&pinning, index, variant, &unknown, &link, &leads_to) ||
        !refuse_link(&context->judge, link, leads_to))
        return false;
    Arena *arena = &mounts->probed_arena;
    if (mounts->probed.count > PROBED_MAX || arena->failed) {
        arena_deinit(arena);
        *arena = (Arena){0};
        mounts->probed = (Strings){0};
    }
    for (size_t i = 0; i < unknown.count; i++)
        strings_add(arena, &mounts->probed, arena_format(arena, "%s %s", image, unknown.items[i]));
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

bool targets_confirm(Context *context, const Hold *hold, const Json *inspect) {
    Strings paths = plan_paths_to_probe(context->arena, &hold->plan);
    return !targets_can_move(&hold->plan) ||
           find_places(context->arena, &hold->plan, inspect, &paths) != PLACES_MOVED ||
           judge_refuse(
               &context->judge, RULE_BIND_CHANGED,
               "the container has renamed a directory above one of its mounts; restart it");
}

bool targets_check(Context *context, Tracked *tracked, const Hold *hold, const Json *inspect) {
    Judge *judge = &context->judge;
    Strings paths = plan_paths_to_probe(judge->arena, &hold->plan);
    if (judge->arena->failed)
        return judge_out_of_memory(judge);
    if (!paths.count || find_places(judge->arena, &hold->plan, inspect, &paths) == PLACES_KEPT)
        return true;
    /* An engine that copies past the mounts can replace even a mount point. */
    bool may_differ = targets_can_move(&hold->plan)
                          ? !tracked->pristine
                          : tracked->copied_into && !judge->engine->mounts_for_copy;
    /* Before 28, Docker does not say which variant of its image a container has. */
    may_differ |= judge->engine->containerd_store && !json_get(inspect, "ImageManifestDescriptor");
    if (!may_differ)
        return check_image(context, inspect, &paths);
    Pinning pinning = mounts_pinning(context);
    const char *link = NULL, *leads_to = NULL;
    return pins_probe_container(&pinning, tracked->id, &paths, &link, &leads_to) &&
           refuse_link(judge, link, leads_to);
}
