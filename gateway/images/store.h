/* Looks up images, and tells from the ledger which tags and images are the project's. In a task; a
 * call that returns false has set the verdict. */
#pragma once

#include "backends/engine/context.h"
#include "gateway/images/ledger_file.h"
#include "policy/images/progress.h"

enum {
    SUPERSEDED_KEPT = 32
};

struct Images {
    LedgerFile file;
    char superseded[SUPERSEDED_KEPT][IMAGE_ID_LENGTH + 1]; /* see dangling.h; "" for a free slot */
    size_t superseded_added;
};

typedef struct {
    const char *id; /* 64 digits; NULL if there is no such image */
    Strings tags;   /* full references; on the containerd store, also names with a digest */
    Json *inspect;  /* or the engine's 404 */
} LocalImage;

/* A GET that must give a list; else NULL. */
Json *store_list(Context *context, const char *path);
/* From an inspect reply or an entry of a list. */
LocalImage store_describe(Context *context, Json *image);
/* Looks up a judged reference or ID; a missing image is no failure. */
bool store_find(Context *context, const char *text, LocalImage *image);
/* The inspect reply of the variant of @text for @platform. Sets *@inspect to NULL if that one is
 * not stored, or if this engine cannot show it. */
bool store_find_variant(Context *context, const char *text, const Json *platform, Json **inspect);
/* store_find without a verdict: after a change, failing to see it must not fail the request. */
bool store_peek(Context *context, const char *text, LocalImage *image);
/* Refuses to @verb the name of a Podman manifest list, which store_find may not see. */
bool store_not_a_list(Context *context, const char *verb, const char *text);

/* Whether the project may move or remove @tag, which points at @image. */
bool store_owns_tag(Context *context, const char *tag, const LocalImage *image);
/* Whether `images.writable` or Compose's naming gives it @tag, whatever the ledger says. */
bool store_tag_is_writable(Context *context, const char *tag, const LocalImage *image);
bool store_made_image(Context *context, const char *id);
const Json *store_recall(Context *context, LedgerSection section, const char *key);
/* These change the ledger in memory: store_save follows. A NULL @id forgets the tag. */
void store_note(Context *context, LedgerSection section, const char *key, const Json *value);
void store_note_tag(Context *context, const char *tag, const char *id);
void store_note_image(Context *context, const char *id);
void store_save(Context *context);
/* Whether the image is the user's, but has no tag of the user's that would keep it. */
bool store_is_unprotected(Context *context, const LocalImage *image);
/* Before a pull or load: the IDs of those images. */
bool store_list_unprotected(Context *context, Strings *ids);
/* After the engine wrote it: notes and saves the name @text, and its image unless that is among the
 * @unprotected. */
void store_record(Context *context, const char *text, const Strings *unprotected);

/* Keeps all the user's gateways from changing tags between a check and its use:
 * `SCOPED(file_close) int lock = store_lock(context);`. Negative on failure. */
int store_lock(Context *context);
/* The same without waiting, and without a verdict. */
int store_try_lock(Context *context);
