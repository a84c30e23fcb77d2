/* Tag, import and commit. */
#include "gateway/archives/admission.h"
#include "gateway/handlers/images/handlers.h"
#include "gateway/handlers/images/query.h"
#include "gateway/handlers/steps/upload.h"
#include "gateway/images/tags.h"
#include "gateway/ownership/ownership.h"
#include "policy/images/reference.h"

#include <string.h>

bool images_tag(Exchange *exchange) {
    Context *context = &exchange->context;
    const char *text = images_query_tag(exchange);
    LocalImage source;
    if (!text)
        return judge_fail(&context->judge, 400, "a tag needs a `repo`");
    if (!reference_judge_lookup(&context->judge, exchange->request.name) ||
        !store_find(context, exchange->request.name, &source))
        return false;
    exchange->outcome = text;
    if (!source.id)
        return exchange_answer_json(exchange, 404, source.inspect);
    ImageName name;
    bool there = reference_parse(context->arena, text, &name) &&
                 strings_have(&source.tags, reference_full(context->arena, &name));
    if (!there && !tags_check_early(context, text))
        return false;
    exchange_note_change(exchange);
    return (there || tags_set(context, source.id, text)) &&
           exchange_answer(exchange, &(Reply){.status = 201});
}

static bool judge_changes(Exchange *exchange) {
    const Pairs *query = &exchange->request.query;
    for (size_t i = 0; i < query->count; i++)
        if (text_equals(query->items[i].key, "changes") &&
            strstr(query->items[i].value, LABEL_PREFIX))
            return judge_refuse(&exchange->context.judge, RULE_LABEL_CHECK,
                                "labels under %s are the gateway's own; choose another name",
                                LABEL_PREFIX);
    return true;
}

/* Has the engine make the image without a name, and then gives it @text, if any. */
static bool make_then_name(Exchange *exchange, const char *text) {
    Context *context = &exchange->context;
    static const char *const naming_keys[] = {"repo", "tag", "reference"};
    for (size_t i = 0; i < COUNT(naming_keys); i++)
        pairs_remove(&exchange->request.query, naming_keys[i]);
    Reply reply;
    bool uploads = exchange->request.route->body == BODY_UPLOAD;
    if ((text && !tags_check_early(context, text)) ||
        !(uploads ? upload_forward(exchange, TAR_MODE_FILES, &reply)
                  : exchange_call(exchange, &reply)))
        return false;
    const char *id = NULL, *error = NULL;
    progress_outcome(context->arena, reply.body, &id, &error);
    if (reply.status >= 300 || error)
        return exchange_answer(exchange, &reply);
    if (!id)
        return judge_fail(&context->judge, 502, "the engine did not name the image that it made");
    exchange->outcome = text ? text : id;
    Strings texts = {.items = &text, .count = text ? 1 : 0};
    return tags_adopt(context, &(Adoption){.id = id, .texts = &texts}) &&
           exchange_answer(exchange, &reply);
}

bool images_import(Exchange *exchange) {
    bool libpod = exchange->request.dialect == DIALECT_LIBPOD;
    const char *source = images_query(exchange, "fromSrc");
    if (!libpod && !source)
        return judge_fail(&exchange->context.judge, 400,
                          "name an image in `fromImage`, or set fromSrc=-");
    if (!libpod && !text_equals(source, "-"))
        return judge_refuse(&exchange->context.judge, RULE_HOST_PATH,
                            "the engine would read %s on the host; pipe the archive into "
                            "`import -`",
                            source);
    return judge_changes(exchange) &&
           make_then_name(exchange, libpod ? images_query(exchange, "reference")
                                           : images_query_tag(exchange));
}

bool images_commit(Exchange *exchange) {
    Context *context = &exchange->context;
    Pairs *query = &exchange->request.query;
    const char *name = images_query(exchange, "container");
    Object container;
    if (!name)
        return judge_fail(&context->judge, 400, "a commit needs a `container`");
    if (!judge_changes(exchange) || !ownership_inspect(context, OBJECT_CONTAINER, name, &container))
        return false;
    /* A commit pauses the container, and then lets it run. */
    admission_for_container(exchange->admission, context, container.id);
    exchange_note_name(exchange, container.id, name);
    pairs_set(context->arena, query, "container", container.id);
    /* The new image inherits these labels. With ours among them, every container that the user made
     * from it would be this project's. */
    JSON_EACH(label, JSON_AT(container.inspect, "Config", "Labels"))
        if (text_starts(label->key, LABEL_PREFIX) && text_made_of(label->key, TEXT_ALNUM ".-"))
            pairs_add(context->arena, query, "changes",
                      arena_format(context->arena, "LABEL %s=", label->key));
    return make_then_name(exchange, images_query_tag(exchange));
}
