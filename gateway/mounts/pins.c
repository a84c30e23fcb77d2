#include "gateway/mounts/pins.h"

#include "common/base/path.h"
#include "gateway/mounts/beneath.h"
#include "gateway/mounts/nested.h"

#include <inttypes.h>
#include <unistd.h>

static void add_pin(Arena *arena, Pin ***end, Pin pin) {
    Pin *added = arena_alloc(arena, sizeof *added);
    if (!added)
        return;
    *added = pin;
    **end = added;
    *end = &added->next;
}

static Pin whole_pin(const char *path, const char *target, bool directory) {
    return (Pin){
        .root = path, .sub_path = "", .target = target, .read_only = true, .lone_file = !directory};
}

static Pin pin_for(Arena *arena, const Mounts *mounts, const Mount *mount) {
    switch (mount->role) {
    case ROLE_SOCKET:
        return whole_pin(path_join(arena, mounts->nested_directory, mount->path), mount->target,
                         false);
    case ROLE_SYSTEM: /* not every distribution has them all */
        return whole_pin(access(mount->path, F_OK) == 0 &&
                                 beneath_shape(mount->path) != SHAPE_DIRECTORY
                             ? mount->path
                             : mounts->empty_file,
                         mount->target, false);
    case ROLE_MASK:
        return whole_pin(mount->directory ? mounts->empty_directory : mounts->empty_file,
                         mount->target, mount->directory);
    default:
        return (Pin){.root = mount->root,
                     .sub_path = path_under(mount->path, mount->root),
                     .target = mount->target,
                     .read_only = mount->read_only,
                     .relabel = mount->relabel};
    }
}

/* Deeper than every other target, so that it is mounted last. */
static const char *tripwire_target(Arena *arena, const Plan *plan) {
    const char *target = PRIVATE_TARGET "/hold";
    const Mount *mount;
    LIST_EACH(mount, plan->first)
        while (mount->role <= ROLE_MASK && path_depth(target) <= path_depth(mount->target) &&
               !arena->failed)
            target = path_join(arena, target, "d");
    return target;
}

const Pin *pins_for_plan(const Context *context, const Plan *plan, const Hold *hold,
                         bool may_link) {
    Arena *arena = context->arena;
    const Mounts *mounts = context->gateway->mounts;
    Pin *pins = NULL, **end = &pins;
    bool linked = false;
    const Mount *mount;
    LIST_EACH(mount, plan->first) {
        if (mount->role == ROLE_SOCKET && may_link && nested_can_link(context, plan, mount))
            linked = true;
        else if (mount->path && mount->role <= ROLE_MASK)
            add_pin(arena, &end, pin_for(arena, mounts, mount));
    }
    if (linked)
        add_pin(arena, &end, whole_pin(mounts->nested_directory, NESTED_TARGET, true));
    if (hold->tripwire)
        add_pin(arena, &end, whole_pin(hold->tripwire, tripwire_target(arena, plan), false));
    return pins;
}
