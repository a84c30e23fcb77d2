#include "policy/images/archive_names.h"

#include "common/base/path.h"
#include "policy/images/progress.h"

#include <string.h>

#define CONTAINERD_NAME "io.containerd.image.name"
#define OCI_NAME "org.opencontainers.image.ref.name"

enum {
    NAMES_MAX = 2000
};

typedef struct {
    Judge *judge;
    ArchiveName **end;
    size_t count;
} NamesReader;

static bool add_name(NamesReader *reader, Json *holder, Json *node, const char *id) {
    if (++reader->count > NAMES_MAX)
        return judge_fail(reader->judge, 413, "the archive has more than %d names", NAMES_MAX);
    ArchiveName *name = arena_alloc(reader->judge->arena, sizeof *name);
    if (!name)
        return judge_out_of_memory(reader->judge);
    *name = (ArchiveName){json_text_or(node, ""), id, holder, node, NULL};
    *reader->end = name;
    reader->end = &name->next;
    return true;
}

/* Go matches keys in any case, so each of @keys must come in its usual spelling alone. */
static bool keys_are_clear(NamesReader *reader, const Json *object, const char *const *keys) {
    JSON_EACH(member, object) {
        bool clear = text_made_of(member->key, TEXT_ALNUM "._-");
        for (const char *const *key = keys; clear && *key; key++)
            clear = text_equals(member->key, *key) || !text_equals_folded(member->key, *key);
        if (!clear)
            return judge_refuse(reader->judge, RULE_AMBIGUOUS_FIELD,
                                "the archive's index has the odd key \"%s\"; save the image again",
                                member->key ? member->key : "");
    }
    return true;
}

static bool read_manifest(NamesReader *reader, Json *manifest) {
    Arena *arena = reader->judge->arena;
    JSON_EACH(image, manifest) {
        if (!keys_are_clear(reader, image, (const char *const[]){"RepoTags", NULL}))
            return false;
        const char *file = path_name(json_text_or(json_get(image, "Config"), ""));
        const char *id = progress_bare_id(arena, arena_slice(arena, file, strcspn(file, ".")));
        Json *tags = json_get(image, "RepoTags");
        JSON_EACH(tag, tags)
            if (!add_name(reader, tags, tag, id))
                return false;
    }
    return true;
}

static bool read_index(NamesReader *reader, Json *index) {
    static const char *const keys[] = {"manifests", "annotations", "digest", NULL};
    if (!keys_are_clear(reader, index, keys))
        return false;
    JSON_EACH(image, json_get(index, "manifests")) {
        if (!keys_are_clear(reader, image, keys))
            return false;
        /* An older Podman uses the digest as a file name. */
        const char *digest = json_text_or(json_get(image, "digest"), "");
        if (!text_made_of(digest, TEXT_ALNUM ":"))
            return judge_fail(reader->judge, 400, "the archive has the bad digest \"%s\"", digest);
        Json *annotations = json_get(image, "annotations");
        Json *name = json_get(annotations, CONTAINERD_NAME);
        /* Where the first annotation is present, the second holds only a bare tag, which no engine
         * needs. */
        if (json_is_empty(name))
            name = json_get(annotations, OCI_NAME);
        else
            json_remove(annotations, OCI_NAME);
        if (!json_is_empty(name) &&
            !add_name(reader, annotations, name, progress_bare_id(reader->judge->arena, digest)))
            return false;
    }
    return true;
}

static bool parse(Judge *judge, const char *file, const char *text, Json **value) {
    const char *problem = "";
    *value = text ? json_parse(judge->arena, bytes_of(text), &problem) : NULL;
    return !text || *value ||
           judge_fail(judge, 400, "the archive's %s is not valid JSON: %s", file, problem);
}

bool archive_names_read(Judge *judge, const char *manifest, const char *index,
                        ArchiveNames *archive) {
    *archive = (ArchiveNames){0};
    if (!manifest && !index)
        return judge_fail(judge, 400,
                          "the archive has neither " ARCHIVE_MANIFEST " nor " ARCHIVE_INDEX
                          "; `load` takes what `save` wrote, and `import` takes a file system");
    NamesReader reader = {.judge = judge, .end = &archive->names};
    return parse(judge, ARCHIVE_MANIFEST, manifest, &archive->manifest) &&
           parse(judge, ARCHIVE_INDEX, index, &archive->index) &&
           read_manifest(&reader, archive->manifest) && read_index(&reader, archive->index);
}

void archive_names_drop(ArchiveName *name) {
    json_detach(name->holder, name->node);
}
