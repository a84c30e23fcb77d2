#include "common/system/files.h"
#include "gateway/archives/spool.h"
#include "gateway/images/dangling.h"
#include "gateway/images/handlers.h"
#include "policy/images/archive_names.h"
#include "policy/images/load_report.h"
#include "policy/images/reference.h"

/* Whether the archive gives a name to the user's image that has it already: then adds the two to
 * @kept. Dropped, the name stays where it is even if the archive lied. */
static bool stands_already(const Store *store, const ArchiveNames *archive, const char *text,
                           Pairs *kept, bool *stands) {
    ImageName name;
    LocalImage image;
    if (!reference_judge(store->judge, text, &name))
        return false;
    const char *full = reference_full(store->arena, &name);
    if (!store_find(store, full, &image))
        return false;
    const ArchiveName *other = NULL;
    *stands = false;
    LIST_EACH(other, archive->names) {
        ImageName theirs;
        *stands |= text_equals(other->id, image.id) &&
                   reference_parse(store->arena, other->text, &theirs) &&
                   text_equals(reference_full(store->arena, &theirs), full);
    }
    *stands &= image.id && (name.digest || !store_owns_tag(store, full, &image));
    if (*stands && !pairs_get(kept, full))
        pairs_add(store->arena, kept, full, image.id);
    return true;
}

/* Lists in @tags what the engine will set, and spells each in full: the engines differ on what a
 * short name in an archive means. */
static bool judge_names(const Store *store, const ArchiveNames *archive, Strings *tags,
                        Pairs *kept) {
    ArchiveName *name = NULL;
    LIST_EACH(name, archive->names) {
        bool stands = false;
        const char *tag = NULL;
        LocalImage current;
        if (!stands_already(store, archive, name->text, kept, &stands))
            return false;
        if (stands) {
            archive_names_drop(name);
            continue;
        }
        if (!store_may_tag(store, name->text, &tag, &current))
            return false;
        name->node->text = tag;
        if (!strings_have(tags, tag))
            strings_add(store->arena, tags, tag);
    }
    return true;
}

static bool append_json(Spool *spool, const char *name, const Json *value) {
    return !value || spool_append(spool, name, json_encode(spool->helper.exchange->arena, value));
}

/* Docker reports a broken archive inside a 200, and its clients look for it there. */
static bool answer_broken(Exchange *exchange) {
    const Judge *judge = &exchange->judge;
    if (judge->verdict.status != 400 || judge->engine->kind != ENGINE_DOCKER)
        return false;
    Reply reply = {.status = 200, .body = progress_fail(exchange->arena, judge_message(judge))};
    pairs_add(exchange->arena, &reply.headers, "Content-Type", "application/json");
    return exchange_answer(exchange, &reply);
}

bool images_load(Exchange *exchange) {
    /* `repositories` holds the tags of a format that predates the other two: it is dropped. */
    const char *files[] = {ARCHIVE_MANIFEST, ARCHIVE_INDEX, "repositories"};
    Store store = store_of(exchange);
    SCOPED(spool_close) Spool spool = {0};
    ArchiveNames archive;
    if (!spool_fill(&spool, exchange, RULE_HOST_PATH, TAR_MODE_IMAGE,
                    &(Strings){files, COUNT(files)}) ||
        !archive_names_read(store.judge, spool.contents[0], spool.contents[1], &archive))
        return answer_broken(exchange);

    /* The reply is read whole, so that no client can stall while this is held. */
    SCOPED(file_close) int lock = store_lock(&store);
    Strings tags = {0}, unprotected = {0};
    Pairs kept = {0};
    Reply reply;
    if (lock < 0 || !judge_names(&store, &archive, &tags, &kept) ||
        (tags.count && !store_list_unprotected(&store, &unprotected)) ||
        !append_json(&spool, ARCHIVE_MANIFEST, archive.manifest) ||
        !append_json(&spool, ARCHIVE_INDEX, archive.index) || !spool_forward(&spool, &reply))
        return false;
    int error = call_read_rest(exchange->call, exchange->arena, &reply);
    if (error)
        return exchange_engine_failed(exchange, error);
    if (reply.status != 200)
        return exchange_answer(exchange, &reply);
    for (size_t i = 0; i < tags.count; i++)
        store_record(&store, tags.items[i], &unprotected);
    for (size_t i = 0; i < kept.count; i++)
        dangling_drop_twin(&store, kept.items[i].value);
    reply.body = load_report_name(store.arena, store.podman, reply.body, &kept);
    exchange->outcome = strings_join(store.arena, &tags, " ");
    return exchange_answer(exchange, &reply);
}
