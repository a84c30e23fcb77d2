#include "gateway/images/removal.h"

#include "policy/images/progress.h"

/* An untagged image of the user's must not go with a tag that the project lent it. */
static bool may_delete(const Store *store, const LocalImage *image) {
    for (size_t i = 0; i < image->tags.count; i++)
        if (store_tag_is_writable(store, image->tags.items[i], image))
            return true;
    return store_made_image(store, image->id);
}

bool removal_is_own(const Store *store, const LocalImage *image) {
    for (size_t i = 0; i < image->tags.count; i++)
        if (!store_owns_tag(store, image->tags.items[i], image))
            return false;
    return may_delete(store, image);
}

bool removal_judge(const Store *store, const LocalImage *image, const char *tag, Removal *removal) {
    bool last = true;
    for (size_t i = 0; i < image->tags.count; i++) {
        const char *each = image->tags.items[i];
        if (tag && !text_equals(each, tag)) {
            last = last && strings_have(&removal->tags, each);
            continue;
        }
        if (!store_owns_tag(store, each, image))
            return names_refuse_foreign(store->judge, "remove", each);
        strings_add(store->arena, &removal->tags, each);
    }
    if (!last)
        return true;
    strings_add(store->arena, &removal->ids, image->id);
    return may_delete(store, image) ||
           judge_refuse(store->judge, RULE_IMAGE_TAG,
                        "that would delete the image %.12s, which this project did not make; ask "
                        "the user to remove it",
                        image->id);
}

static bool is_gone(const Store *store, const char *text) {
    LocalImage image;
    return store_peek(store, text, &image) && !image.id;
}

void removal_settle(const Store *store, const Removal *removal) {
    for (size_t i = 0; i < removal->tags.count; i++)
        if (is_gone(store, removal->tags.items[i]))
            store_note_tag(store, removal->tags.items[i], NULL);
    for (size_t i = 0; i < removal->ids.count; i++) {
        if (!is_gone(store, removal->ids.items[i]))
            continue;
        store_note(store, LEDGER_IMAGES, removal->ids.items[i], NULL);
        store_note(store, LEDGER_ONBUILD, removal->ids.items[i], NULL);
    }
    store_save(store);
}

static Json *fetch_list(const Store *store, const char *path) {
    Json *list = NULL;
    int status = store_ask(store, "GET", path, &list);
    if (status == 200 && json_is(list, JSON_ARRAY))
        return list;
    store_complain(store, status, list);
    return NULL;
}

bool removal_list_used(const Store *store, bool all, Strings *ids) {
    Json *containers = fetch_list(store, store->podman ? "/libpod/containers/json?all=true"
                                                       : "/containers/json?all=true");
    JSON_EACH(container, containers) {
        const char *id = progress_bare_id(store->arena, json_text(json_get(container, "ImageID")));
        if (id && (all || !text_equals(json_text(JSON_AT(container, "Labels", LABEL_ROOT)),
                                       store->judge->project->root)))
            strings_add(store->arena, ids, id);
    }
    return containers;
}

Json *removal_list_images(const Store *store) {
    return fetch_list(store,
                      store->podman ? "/libpod/images/json" : "/images/json?shared-size=true");
}
