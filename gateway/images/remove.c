/* Remove and untag. */
#include "common/system/files.h"
#include "gateway/binds/binds.h"
#include "gateway/images/handlers.h"
#include "gateway/images/removal.h"
#include "policy/images/names.h"

#include <string.h>

/* Judges one name. Gives what to send in its place, or NULL. image->id is NULL if it is missing. */
static const char *judge_name(const Store *store, const char *text, LocalImage *image,
                              Removal *removal) {
    if (!reference_judge_lookup(store->judge, text) || !store_find(store, text, image))
        return NULL;
    const char *tag = names_matching_tag(store->judge, &image->tags, text);
    bool by_id = image->id && (strchr(text, '@') || reference_may_be_id(text));
    if (!tag && !by_id && !store_not_a_list(store, "remove", text))
        return NULL;
    if (!image->id)
        return text;
    if (!removal_judge(store, image, tag, removal))
        return NULL;
    return tag ? tag : strchr(text, '@') ? text : image->id;
}

/* Force takes the image from under other people's containers, and on Podman removes them. */
static bool temper_force(Exchange *exchange, const Store *store, const Removal *removal) {
    Strings used = {0};
    if (!request_flag(&exchange->request, "force") || !removal->ids.count)
        return true;
    if (!removal_list_used(store, false, &used))
        return false;
    for (size_t i = 0; i < removal->ids.count; i++)
        if (strings_have(&used, removal->ids.items[i]))
            return judge_fail(store->judge, 409,
                              "a container outside this project uses the image %.12s",
                              removal->ids.items[i]);
    return true;
}

static bool forward(Exchange *exchange, const Store *store, const Removal *removal, int *lock) {
    Reply reply;
    if (!temper_force(exchange, store, removal) || !exchange_call(exchange, &reply))
        return false;
    removal_settle(store, removal);
    exchange->outcome =
        strings_join(store->arena, removal->tags.count ? &removal->tags : &removal->ids, " ");
    file_close(lock);
    if (store->podman && request_flag(&exchange->request, "force"))
        binds_removed(exchange);
    return exchange_answer(exchange, &reply);
}

bool images_remove(Exchange *exchange) {
    Store store = store_of(exchange);
    if (images_query(exchange, "platforms") && store.engine->traits.containerd_store)
        return judge_refuse(
            store.judge, RULE_IMAGE_TAG,
            "with --platform, Docker deletes that variant's layers from every image "
            "that has them, the user's too; remove the whole tag instead");
    SCOPED(file_close) int lock = store_lock(&store);
    Removal removal = {0};
    LocalImage image;
    const char *name =
        lock < 0 ? NULL : judge_name(&store, exchange->request.name, &image, &removal);
    if (!name)
        return false;
    if (!image.id && !request_flag(&exchange->request, "ignore")) {
        file_close(&lock);
        return exchange_answer_json(exchange, 404, image.inspect);
    }
    exchange->request.name = name;
    return forward(exchange, &store, &removal, &lock);
}

/* For `--all`: the project's tags, and its images that have none. */
static bool list_own(const Store *store, Strings *names) {
    Json *images = removal_list_images(store);
    JSON_EACH(entry, images) {
        LocalImage image = store_describe(store, entry);
        bool whole = image.id && removal_is_own(store, &image);
        if (whole && !image.tags.count)
            strings_add(store->arena, names, image.id);
        bool keeps_a_tag = false;
        for (size_t i = 0; i < image.tags.count; i++)
            keeps_a_tag |= !store_owns_tag(store, image.tags.items[i], &image);
        for (size_t i = 0; (whole || keeps_a_tag) && i < image.tags.count; i++)
            if (store_owns_tag(store, image.tags.items[i], &image) &&
                !strings_have(names, image.tags.items[i]))
                strings_add(store->arena, names, image.tags.items[i]);
    }
    return images;
}

bool images_remove_many(Exchange *exchange) {
    Store store = store_of(exchange);
    Pairs *query = &exchange->request.query;
    SCOPED(file_close) int lock = store_lock(&store);
    Strings names = {0};
    for (size_t i = 0; i < query->count; i++)
        if (text_equals(query->items[i].key, "images"))
            strings_add(store.arena, &names, query->items[i].value);
    if (lock < 0 || (request_flag(&exchange->request, "all") && !list_own(&store, &names)))
        return false;
    pairs_remove(query, "images");
    pairs_remove(query, "all");
    Removal removal = {0};
    for (size_t i = 0; i < names.count; i++) {
        LocalImage image;
        const char *name = judge_name(&store, names.items[i], &image, &removal);
        if (!name)
            return false;
        pairs_add(store.arena, query, "images", name);
    }
    /* Given no names, Podman removes by its filters. */
    if (names.count)
        return forward(exchange, &store, &removal, &lock);
    file_close(&lock);
    return exchange_answer_json(exchange, 200, json_new(store.arena, JSON_OBJECT));
}

bool images_untag(Exchange *exchange) {
    Store store = store_of(exchange);
    Request *request = &exchange->request;
    SCOPED(file_close) int lock = store_lock(&store);
    LocalImage image;
    if (lock < 0 || !reference_judge_lookup(store.judge, request->name) ||
        !store_find(&store, request->name, &image))
        return false;
    const char *text = images_query_tag(exchange);
    const char *tag = names_matching_tag(store.judge, &image.tags, text);
    if (!image.id || (text && !tag))
        return judge_fail(store.judge, 404, "%s: %s not known", image.id ? text : request->name,
                          image.id ? "tag" : "image");
    Removal removal = {0};
    for (size_t i = 0; i < image.tags.count; i++) {
        if (tag && !text_equals(tag, image.tags.items[i]))
            continue;
        if (!store_owns_tag(&store, image.tags.items[i], &image))
            return names_refuse_foreign(store.judge, "remove", image.tags.items[i]);
        strings_add(store.arena, &removal.tags, image.tags.items[i]);
    }
    request->name = image.id;
    request->query = (Pairs){0};
    const char *colon = tag ? strrchr(tag, ':') : NULL;
    if (colon) {
        pairs_add(store.arena, &request->query, "repo",
                  arena_slice(store.arena, tag, (size_t)(colon - tag)));
        pairs_add(store.arena, &request->query, "tag", colon + 1);
    }
    return forward(exchange, &store, &removal, &lock);
}
