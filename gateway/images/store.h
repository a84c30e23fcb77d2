/* An engine's image store as one project may change it. Everything here runs in a task, and a
 * call that returns false has left a verdict in the store's judge. */
#pragma once

#include "gateway/images/ledger_file.h"
#include "gateway/relay/exchange.h"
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
    Gateway *gateway;
    Engine *engine;
    Judge *judge;
    Arena *arena;
    Dialect dialect; /* decides what a short name means on Podman */
    bool podman;
} Store;

typedef struct {
    const char *id; /* 64 digits; NULL if there is no such image */
    Strings tags;   /* full references; on the containerd store, also names with a digest */
    Json *inspect;  /* or the engine's 404 */
} LocalImage;

Store store_open(Gateway *gateway, Engine *engine, Judge *judge, Dialect dialect);
Store store_of(Exchange *exchange);

/* engine_ask. Gives the status, or 0. */
int store_ask(const Store *store, const char *method, const char *path, Json **answer);
/* Always false: passes on an answer that is not the one needed. */
bool store_complain(const Store *store, int status, const Json *answer);
/* A GET that must give a list; else NULL. */
Json *store_list(const Store *store, const char *path);
/* From an inspect reply or an entry of a list. */
LocalImage store_describe(const Store *store, Json *image);
/* Looks up a judged reference or ID; a missing image is no failure. */
bool store_find(const Store *store, const char *text, LocalImage *image);
/* The inspect reply of the variant of @text for @platform. Sets *@inspect to NULL if that one is
 * not stored, or if this engine cannot show it. */
bool store_find_variant(const Store *store, const char *text, const Json *platform, Json **inspect);
/* store_find without a verdict: after a change, failing to see it must not fail the request. */
bool store_peek(const Store *store, const char *text, LocalImage *image);
/* Refuses to @verb the name of a Podman manifest list, which store_find may not see. */
bool store_not_a_list(const Store *store, const char *verb, const char *text);

/* Whether the project may move or remove @tag, which points at @image. */
bool store_owns_tag(const Store *store, const char *tag, const LocalImage *image);
/* Whether `images.writable` or Compose's naming gives it @tag, whatever the ledger says. */
bool store_tag_is_writable(const Store *store, const char *tag, const LocalImage *image);
bool store_made_image(const Store *store, const char *id);
const Json *store_recall(const Store *store, LedgerSection section, const char *key);
/* These change the ledger in memory: store_save follows. A NULL @id forgets the tag. */
void store_note(const Store *store, LedgerSection section, const char *key, const Json *value);
void store_note_tag(const Store *store, const char *tag, const char *id);
void store_note_image(const Store *store, const char *id);
void store_save(const Store *store);
/* Before a pull or load: the IDs of the user's images that no tag of the user's protects. */
bool store_list_unprotected(const Store *store, Strings *ids);
/* After the engine wrote it: notes and saves the name @text, and its image unless that is among the
 * @unprotected. */
void store_record(const Store *store, const char *text, const Strings *unprotected);

/* Keeps all the user's gateways from changing tags between a check and its use:
 * `SCOPED(file_close) int lock = store_lock(store);`. Negative on failure. */
int store_lock(const Store *store);
/* The same without waiting, and without a verdict. */
int store_try_lock(const Store *store);
/* Whether the project may point @text at an image of its choice. Gives the full reference to use,
 * and what that points at now. */
bool store_may_tag(const Store *store, const char *text, const char **tag, LocalImage *current);
/* The same, only to refuse early what store_tag would refuse after long work. */
bool store_foresee_tag(const Store *store, const char *text);
/* Points @text at the image @id if the project may, and saves the ledger. Gives the full reference,
 * or NULL. Takes the lock. */
const char *store_tag(const Store *store, const char *id, const char *text);

typedef struct {
    const char *id;
    const Strings *texts; /* the names to give it */
    Strings *tags;        /* gets their full references; may be NULL */
    bool is_base;         /* the build added nothing to an image that was there */
    bool by_buildkit;
} Adoption;

/* Enters a new image in the ledger and names it. Naming an image only once it exists leaves no long
 * gap after the check. */
bool store_adopt(const Store *store, const Adoption *adoption);
