#include "gateway/images/removal.h"

#include "backends/engine/objects.h"
#include "policy/images/names.h"

#include <string.h>

/* The project may have put a tag on an untagged image of the user's. Removing that tag must not
 * delete the image. */
static bool may_delete(Context *context, const LocalImage *image) {
    for (size_t i = 0; i < image->tags.count; i++)
        if (store_tag_is_writable(context, image->tags.items[i], image))
            return true;
    return store_made_image(context, image->id);
}

bool removal_is_own(Context *context, const LocalImage *image) {
    for (size_t i = 0; i < image->tags.count; i++)
        if (!store_owns_tag(context, image->tags.items[i], image))
            return false;
    return may_delete(context, image);
}

static bool in_same_repository(Arena *arena, const char *text, const char *other) {
    ImageName one, two;
    return reference_parse(arena, text, &one) && reference_parse(arena, other, &two) &&
           text_equals(reference_repository(arena, &one), reference_repository(arena, &two));
}

/* Docker removes a repository's names with a digest together with its last tag. */
static bool goes_with(Arena *arena, const LocalImage *image, const char *name, const char *tag) {
    if (text_equals(name, tag))
        return true;
    bool goes = strchr(name, '@') && in_same_repository(arena, name, tag);
    for (size_t i = 0; goes && i < image->tags.count; i++) {
        const char *each = image->tags.items[i];
        goes = strchr(each, '@') || text_equals(each, tag) || !in_same_repository(arena, each, tag);
    }
    return goes;
}

/* Docker's classic store lists such names apart, and keeps an image while it has one. */
static bool keeps_digest_name(Context *context, const LocalImage *image, const char *tag) {
    if (!context->engine->traits.keeps_digest_names)
        return false;
    JSON_EACH(name, json_get(image->inspect, "RepoDigests"))
        if (!in_same_repository(context->arena, json_text_or(name, ""), tag))
            return true;
    return false;
}

bool removal_judge(Context *context, const LocalImage *image, const char *tag, Removal *removal) {
    bool last = !tag || !keeps_digest_name(context, image, tag);
    for (size_t i = 0; i < image->tags.count; i++) {
        const char *each = image->tags.items[i];
        if (tag && !goes_with(context->arena, image, each, tag)) {
            last = last && strings_have(&removal->tags, each);
            continue;
        }
        if (store_owns_tag(context, each, image))
            strings_add(context->arena, &removal->tags, each);
        else if (!tag || text_equals(each, tag))
            return names_refuse_foreign(&context->judge, "remove", each);
        else
            return judge_refuse(&context->judge, RULE_IMAGE_TAG,
                                "Docker would remove %s along with %s, and this project did not "
                                "pull that; ask the user to remove the tag",
                                each, tag);
    }
    if (!last)
        return true;
    strings_add(context->arena, &removal->ids, image->id);
    return may_delete(context, image) ||
           judge_refuse(&context->judge, RULE_IMAGE_TAG,
                        "that would delete the image %.12s, which this project did not make; ask "
                        "the user to remove it",
                        image->id);
}

static bool is_gone(Context *context, const char *text) {
    LocalImage image;
    return store_peek(context, text, &image) && !image.id;
}

void removal_settle(Context *context, const Removal *removal) {
    for (size_t i = 0; i < removal->tags.count; i++)
        if (is_gone(context, removal->tags.items[i]))
            store_note_tag(context, removal->tags.items[i], NULL);
    for (size_t i = 0; i < removal->ids.count; i++) {
        if (!is_gone(context, removal->ids.items[i]))
            continue;
        store_note(context, LEDGER_IMAGES, removal->ids.items[i], NULL);
        store_note(context, LEDGER_ONBUILD, removal->ids.items[i], NULL);
    }
    store_save(context);
}

bool removal_list_used(Context *context, bool all, Strings *ids) {
    Json *containers = store_list(context, native_path(context, "/containers/json?all=true"));
    JSON_EACH(container, containers) {
        const char *id =
            progress_bare_id(context->arena, json_text(json_get(container, "ImageID")));
        if (id && (all || !text_equals(json_text(JSON_AT(container, "Labels", LABEL_ROOT)),
                                       context->judge.project->root)))
            strings_add(context->arena, ids, id);
    }
    return containers;
}

Json *removal_list_images(Context *context) {
    const char *query = context->engine->traits.libpod ? "" : "?shared-size=true";
    return store_list(context, native_path(context, "/images/json%s", query));
}
