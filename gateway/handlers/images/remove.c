/* Remove and untag. */
#include "common/system/files.h"
#include "gateway/handlers/images/handlers.h"
#include "gateway/handlers/images/query.h"
#include "gateway/images/removal.h"
#include "gateway/mounts/mounts.h"
#include "policy/images/names.h"

#include <string.h>

/* Judges one name. Gives what to send in its place, or NULL. image->id is NULL if it is missing. */
static const char *judge_name(Context *context, const char *text, LocalImage *image,
                              Removal *removal) {
    if (!reference_judge_lookup(&context->judge, text) || !store_find(context, text, image))
        return NULL;
    const char *tag = names_matching_tag(&context->judge, &image->tags, text);
    bool by_id = image->id && (strchr(text, '@') || reference_may_be_id(text));
    if (!tag && !by_id && !store_not_a_list(context, "remove", text))
        return NULL;
    if (!image->id)
        return text;
    if (!removal_judge(context, image, tag, removal))
        return NULL;
    return tag ? tag : strchr(text, '@') ? text : image->id;
}

/* `force` removes an image that other people's containers use, and on Podman removes those
 * containers too. */
static bool temper_force(Exchange *exchange, const Removal *removal) {
    Strings used = {0};
    if (!request_flag(&exchange->request, "force") || !removal->ids.count)
        return true;
    if (!removal_list_used(&exchange->context, false, &used))
        return false;
    for (size_t i = 0; i < removal->ids.count; i++)
        if (strings_have(&used, removal->ids.items[i]))
            return judge_fail(&exchange->context.judge, 409,
                              "a container outside this project uses the image %.12s",
                              removal->ids.items[i]);
    return true;
}

static bool forward(Exchange *exchange, const Removal *removal, int *lock) {
    Context *context = &exchange->context;
    Reply reply;
    if (!temper_force(exchange, removal) || !exchange_call(exchange, &reply))
        return false;
    removal_settle(context, removal);
    exchange->outcome =
        strings_join(context->arena, removal->tags.count ? &removal->tags : &removal->ids, " ");
    file_close(lock);
    if (context->engine->traits.force_removes_containers &&
        request_flag(&exchange->request, "force"))
        mounts_removed(context, NULL);
    return exchange_answer(exchange, &reply);
}

bool images_remove(Exchange *exchange) {
    Context *context = &exchange->context;
    if (images_query(exchange, "platforms") && context->engine->traits.containerd_store)
        return judge_refuse(
            &context->judge, RULE_IMAGE_TAG,
            "with --platform, Docker deletes that variant's layers from every image "
            "that has them, the user's too; remove the whole tag instead");
    SCOPED(file_close) int lock = store_lock(context);
    Removal removal = {0};
    LocalImage image;
    const char *name =
        lock < 0 ? NULL : judge_name(context, exchange->request.name, &image, &removal);
    if (!name)
        return false;
    if (!image.id && !request_flag(&exchange->request, "ignore")) {
        file_close(&lock);
        return exchange_answer_json(exchange, 404, image.inspect);
    }
    exchange->request.name = name;
    return forward(exchange, &removal, &lock);
}

/* For `--all`: the project's tags, and its images that have none. */
static bool list_own(Context *context, Strings *names) {
    Json *images = removal_list_images(context);
    JSON_EACH(entry, images) {
        LocalImage image = store_describe(context, entry);
        bool whole = image.id && removal_is_own(context, &image);
        if (whole && !image.tags.count)
            strings_add(context->arena, names, image.id);
        bool keeps_a_tag = false;
        for (size_t i = 0; i < image.tags.count; i++)
            keeps_a_tag |= !store_owns_tag(context, image.tags.items[i], &image);
        for (size_t i = 0; (whole || keeps_a_tag) && i < image.tags.count; i++)
            if (store_owns_tag(context, image.tags.items[i], &image) &&
                !strings_have(names, image.tags.items[i]))
                strings_add(context->arena, names, image.tags.items[i]);
    }
    return images;
}

bool images_remove_many(Exchange *exchange) {
    Context *context = &exchange->context;
    Pairs *query = &exchange->request.query;
    SCOPED(file_close) int lock = store_lock(context);
    Strings names = {0};
    for (size_t i = 0; i < query->count; i++)
        if (text_equals(query->items[i].key, "images"))
            strings_add(context->arena, &names, query->items[i].value);
    if (lock < 0 || (request_flag(&exchange->request, "all") && !list_own(context, &names)))
        return false;
    pairs_remove(query, "images");
    pairs_remove(query, "all");
    Removal removal = {0};
    for (size_t i = 0; i < names.count; i++) {
        LocalImage image;
        const char *name = judge_name(context, names.items[i], &image, &removal);
        if (!name)
            return false;
        pairs_add(context->arena, query, "images", name);
    }
    /* Given no names, Podman removes by its filters. */
    if (names.count)
        return forward(exchange, &removal, &lock);
    file_close(&lock);
    return exchange_answer_json(exchange, 200, json_new(context->arena, JSON_OBJECT));
}

bool images_untag(Exchange *exchange) {
    Context *context = &exchange->context;
    Request *request = &exchange->request;
    SCOPED(file_close) int lock = store_lock(context);
    LocalImage image;
    if (lock < 0 || !reference_judge_lookup(&context->judge, request->name) ||
        !store_find(context, request->name, &image))
        return false;
    const char *text = images_query_tag(exchange);
    const char *tag = names_matching_tag(&context->judge, &image.tags, text);
    if (!image.id || (text && !tag))
        return judge_fail(&context->judge, 404, "%s: %s not known", image.id ? text : request->name,
                          image.id ? "tag" : "image");
    Removal removal = {0};
    for (size_t i = 0; i < image.tags.count; i++) {
        if (tag && !text_equals(tag, image.tags.items[i]))
            continue;
        if (!store_owns_tag(context, image.tags.items[i], &image))
            return names_refuse_foreign(&context->judge, "remove", image.tags.items[i]);
        strings_add(context->arena, &removal.tags, image.tags.items[i]);
    }
    request->name = image.id;
    request->query = (Pairs){0};
    const char *colon = tag ? strrchr(tag, ':') : NULL;
    if (colon) {
        pairs_add(context->arena, &request->query, "repo",
                  arena_slice(context->arena, tag, (size_t)(colon - tag)));
        pairs_add(context->arena, &request->query, "tag", colon + 1);
    }
    return forward(exchange, &removal, &lock);
}
