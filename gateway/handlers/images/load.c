#include "backends/engine/backend.h"
#include "common/system/files.h"
#include "gateway/handlers/images/handlers.h"
#include "gateway/handlers/steps/upload.h"
#include "gateway/images/dangling.h"
#include "gateway/images/tags.h"
#include "policy/images/archive_names.h"
#include "policy/images/reference.h"

/* Sets *@in_place if @text already names the user's image that the archive claims it for, and then
 * adds both to @kept. Such a name is dropped from the archive, so it stays where it is even if the
 * claim was false. */
static bool is_in_place(Context *context, const ArchiveNames *archive, const char *text,
                        Pairs *kept, bool *in_place) {
    ImageName name;
    LocalImage image;
    if (!reference_judge(&context->judge, text, &name))
        return false;
    const char *full = reference_full(context->arena, &name);
    if (!store_find(context, full, &image))
        return false;
    const ArchiveName *other = NULL;
    *in_place = false;
    LIST_EACH(other, archive->names) {
        ImageName theirs;
        *in_place |= text_equals(other->id, image.id) &&
                     reference_parse(context->arena, other->text, &theirs) &&
                     text_equals(reference_full(context->arena, &theirs), full);
    }
    *in_place &= image.id && (name.digest || !store_owns_tag(context, full, &image));
    if (*in_place && !pairs_get(kept, full))
        pairs_add(context->arena, kept, full, image.id);
    return true;
}

/* Lists in @tags what the engine will set, and spells each in full: the engines differ on what a
 * short name in an archive means. */
static bool judge_names(Context *context, const ArchiveNames *archive, Strings *tags, Pairs *kept) {
    ArchiveName *name = NULL;
    LIST_EACH(name, archive->names) {
        bool in_place = false;
        const char *tag = NULL;
        LocalImage current;
        if (!is_in_place(context, archive, name->text, kept, &in_place))
            return false;
        if (in_place) {
            archive_names_drop(name);
            continue;
        }
        if (!tags_may_set(context, name->text, &tag, &current))
            return false;
        name->node->text = tag;
        if (!strings_have(tags, tag))
            strings_add(context->arena, tags, tag);
    }
    return true;
}

static bool append_json(Spool *spool, const char *name, const Json *value) {
    return !value || spool_append(spool, name, json_encode(spool->helper.context->arena, value));
}

/* Docker reports a broken archive inside a 200, and its clients look for it there. */
static bool answer_broken(Exchange *exchange) {
    Context *context = &exchange->context;
    const Judge *judge = &context->judge;
    if (judge->verdict.status != 400 || !judge->engine->load_errors_in_body)
        return false;
    Reply reply = {.status = 200, .body = progress_fail(context->arena, judge_message(judge))};
    pairs_add(context->arena, &reply.headers, "Content-Type", "application/json");
    return exchange_answer(exchange, &reply);
}

bool images_load(Exchange *exchange) {
    Context *context = &exchange->context;
    /* `repositories` holds the tags of a format that predates the other two: it is dropped. */
    const char *files[] = {ARCHIVE_MANIFEST, ARCHIVE_INDEX, "repositories"};
    SCOPED(spool_close) Spool spool = {0};
    ArchiveNames archive;
    if (!spool_fill(&spool, context, RULE_HOST_PATH, TAR_MODE_IMAGE,
                    &(Strings){files, COUNT(files)}, upload_source(exchange)) ||
        !archive_names_read(&context->judge, spool.contents[0], spool.contents[1], &archive))
        return answer_broken(exchange);

    /* The reply is read whole, so that a slow client cannot keep this lock held. */
    SCOPED(file_close) int lock = store_lock(context);
    Strings tags = {0}, unprotected = {0};
    Pairs kept = {0};
    Reply reply;
    if (lock < 0 || !judge_names(context, &archive, &tags, &kept) ||
        (tags.count && !store_list_unprotected(context, &unprotected)) ||
        !append_json(&spool, ARCHIVE_MANIFEST, archive.manifest) ||
        !append_json(&spool, ARCHIVE_INDEX, archive.index) ||
        !upload_forward_spool(exchange, &spool, &reply))
        return false;
    int error = call_read_rest(exchange->call, context->arena, &reply);
    if (error)
        return context_engine_failed(context, error);
    if (reply.status != 200)
        return exchange_answer(exchange, &reply);
    for (size_t i = 0; i < tags.count; i++)
        store_record(context, tags.items[i], &unprotected);
    for (size_t i = 0; i < kept.count; i++)
        dangling_drop_duplicate(context, kept.items[i].value);
    if (kept.count)
        reply.body =
            context->engine->backend->complete_load_report(context->arena, reply.body, &kept);
    exchange->outcome = strings_join(context->arena, &tags, " ");
    return exchange_answer(exchange, &reply);
}
