/* Makes the project's default network look like the engine's in replies.
 *
 * Most inspects and lists need this and nothing else, so it works on the bytes: parsing them would
 * cost several times the rest of the relay. The patterns hold unescaped quotes on both sides, so
 * they cannot match inside a string; and they are cosmetic, so no check depends on them. */
#include "gateway/objects/objects.h"

#include <string.h>

#define MODE_KEY "\"NetworkMode\":"

/* A reply being copied, with some of its parts replaced, from first to last. */
typedef struct {
    const Exchange *exchange;
    const char *name; /* the project's network, in quotes */
    const char *start, *copied, *end;
    Text out;
} Copy;

static Copy copy_begin(const Exchange *exchange, Bytes reply) {
    Text quoted = {.arena = exchange->arena};
    text_add_char(&quoted, '"');
    text_add(&quoted, exchange->judge.project->network);
    text_add_char(&quoted, '"');
    Copy copy = {exchange,   text_string(&quoted),      reply.data,
                 reply.data, reply.data + reply.length, {.arena = exchange->arena}};
    text_reserve(&copy.out, reply.length);
    return copy;
}

/* Takes NULL for @from, so that searches chain. */
static const char *find(const char *from, const char *end, const char *needle) {
    return from && from <= end && *needle ? bytes_find((Bytes){from, (size_t)(end - from)}, needle)
                                          : NULL;
}

static void replace(Copy *copy, Bytes old, Bytes fresh) {
    text_add_bytes(&copy->out, (Bytes){copy->copied, (size_t)(old.data - copy->copied)});
    text_add_bytes(&copy->out, fresh);
    copy->copied = old.data + old.length;
}

static void rename_at(Copy *copy, const char *place) {
    bool is_mode = (size_t)(place - copy->start) >= strlen(MODE_KEY) &&
                   text_starts(place - strlen(MODE_KEY), MODE_KEY);
    bool libpod = copy->exchange->request.dialect == DIALECT_LIBPOD;
    replace(copy, (Bytes){place, strlen(copy->name)},
            bytes_of(libpod && !is_mode ? "\"podman\"" : "\"bridge\""));
}

static Bytes rename_the_rest(Copy *copy) {
    for (const char *place; (place = find(copy->copied, copy->end, copy->name));)
        rename_at(copy, place);
    replace(copy, (Bytes){copy->end, 0}, (Bytes){0});
    return text_bytes(&copy->out);
}

Bytes network_disguise(const Exchange *exchange, Bytes reply) {
    Copy copy = copy_begin(exchange, reply);
    return rename_the_rest(&copy);
}

/* The plain value after @key, such as an address or a number. */
static Bytes value_of(const char *from, const char *end, const char *key) {
    const char *found = find(from, end, key);
    return found ? (Bytes){found + strlen(key), strcspn(found + strlen(key), ",}")} : (Bytes){0};
}

Bytes network_disguise_inspect(const Exchange *exchange, Bytes reply) {
    /* In the order that both engines write them. */
    static const char *const keys[] = {
        "\"Gateway\":", "\"IPAddress\":", "\"IPPrefixLen\":", "\"MacAddress\":"};
    Copy copy = copy_begin(exchange, reply);
    /* Podman's libpod reply has the mode after the settings. */
    const char *mode = exchange->request.dialect == DIALECT_DOCKER
                           ? find(copy.start, copy.end, MODE_KEY)
                           : copy.start;
    const char *settings = find(mode, copy.end, "\"NetworkSettings\":{");
    const char *networks = find(settings, copy.end, "\"Networks\":{");
    const char *endpoint = find(networks, copy.end, copy.name);
    if (!endpoint)
        return rename_the_rest(&copy);
    if (text_starts(text_after(mode, MODE_KEY), copy.name))
        rename_at(&copy, mode + strlen(MODE_KEY));
    replace(&copy, (Bytes){settings, 0}, (Bytes){0});
    for (size_t i = 0; i < COUNT(keys); i++) {
        Bytes blank = value_of(copy.copied, networks, keys[i]);
        Bytes value = value_of(endpoint, copy.end, keys[i]);
        if (blank.length && blank.length <= strlen("\"\"") && value.length)
            replace(&copy, blank, value);
    }
    return rename_the_rest(&copy);
}
