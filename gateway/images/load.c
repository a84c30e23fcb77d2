#include "gateway/images/handlers.h"
#include "gateway/images/spool.h"
#include "gateway/state/files.h"
#include "policy/images/archive_names.h"

/* Whether the archive gives a name to the image that has it already. Dropped, the name stays
 * where it is even if the archive lied. */
static bool stands_already(const Store *store, const ArchiveNames *archive, const char *text,
                           bool *stands) {
    ImageName name;
    LocalImage image;
    if (!reference_judge(store->judge, text, &name) ||
        !store_find(store, reference_full(store->arena, &name), &image))
        return false;
    const ArchiveName *other = NULL;
    *stands = false;
    LIST_EACH(other, archive->names) {
        ImageName theirs;
        *stands |=
            text_equals(other->id, image.id) &&
            reference_parse(store->arena, other->text, &theirs) &&
            text_equals(reference_full(store->arena, &theirs), reference_full(store->arena, &name));
    }
    *stands &= image.id && !store_owns_tag(store, reference_full(store->arena, &name), &image);
    return true;
}

/* Lists in @tags what the engine will set, and spells each in full: the engines differ on what a
 * short name in an archive means. */
static bool judge_names(const Store *store, const ArchiveNames *archive, Strings *tags) {
    ArchiveName *name = NULL;
    LIST_EACH(name, archive->names) {
        bool stands = false;
        const char *tag = NULL;
        LocalImage current;
        if (!stands_already(store, archive, name->text, &stands))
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
    return !value || spool_append(spool, name, json_encode(spool->exchange->arena, value));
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
        return false;

    /* The reply is read whole, so that no client can stall while this is held. */
    SCOPED(file_close) int lock = store_lock(&store);
    Strings tags = {0};
    Reply reply;
    if (lock < 0 || !judge_names(&store, &archive, &tags) ||
        !append_json(&spool, ARCHIVE_MANIFEST, archive.manifest) ||
        !append_json(&spool, ARCHIVE_INDEX, archive.index) || !spool_forward(&spool, &reply))
        return false;
    int error = call_read_rest(exchange->call, exchange->arena, &reply);
    if (error)
        return exchange_engine_failed(exchange, error);
    for (size_t i = 0; reply.status == 200 && i < tags.count; i++)
        store_record(&store, tags.items[i]);
    file_close(&lock);
    exchange->outcome = strings_join(store.arena, &tags, " ");
    return exchange_answer(exchange, &reply);
}
