#include "gateway/network/disguise.h"

#include "backends/engine/call.h"
#include "gateway/core/gateway.h"
#include "gateway/network/state.h"

#include <stdio.h>
#include <string.h>

#define MODE_KEY "\"NetworkMode\":"

/* A reply being copied, with some of its parts replaced, from first to last. */
typedef struct {
    const Context *context;
    const char *name; /* the project's network, in quotes */
    const char *start, *copied, *end;
    Text out;
} Rewrite;

static Rewrite rewrite_begin(const Context *context, Bytes reply) {
    Text quoted = {.arena = context->arena};
    text_add_char(&quoted, '"');
    text_add(&quoted, context->judge.project->network);
    text_add_char(&quoted, '"');
    Rewrite rewrite = {context,    text_string(&quoted),      reply.data,
                       reply.data, reply.data + reply.length, {.arena = context->arena}};
    text_reserve(&rewrite.out, reply.length);
    return rewrite;
}

/* Takes NULL for @from, so that searches chain. */
static const char *find(const char *from, const char *end, const char *needle) {
    return from && from <= end && *needle ? bytes_find((Bytes){from, (size_t)(end - from)}, needle)
                                          : NULL;
}

static void replace(Rewrite *rewrite, Bytes old, Bytes fresh) {
    text_add_bytes(&rewrite->out, (Bytes){rewrite->copied, (size_t)(old.data - rewrite->copied)});
    text_add_bytes(&rewrite->out, fresh);
    rewrite->copied = old.data + old.length;
}

static void rename_at(Rewrite *rewrite, const char *place) {
    bool is_mode = (size_t)(place - rewrite->start) >= strlen(MODE_KEY) &&
                   text_starts(place - strlen(MODE_KEY), MODE_KEY);
    bool libpod = rewrite->context->dialect == DIALECT_LIBPOD;
    replace(rewrite, (Bytes){place, strlen(rewrite->name)},
            bytes_of(libpod && !is_mode ? "\"podman\"" : "\"bridge\""));
}

static Bytes rename_the_rest(Rewrite *rewrite) {
    for (const char *place; (place = find(rewrite->copied, rewrite->end, rewrite->name));)
        rename_at(rewrite, place);
    replace(rewrite, (Bytes){rewrite->end, 0}, (Bytes){0});
    return text_bytes(&rewrite->out);
}

Bytes network_disguise(const Context *context, Bytes reply) {
    Rewrite rewrite = rewrite_begin(context, reply);
    return rename_the_rest(&rewrite);
}

/* The plain value after @key, such as an address or a number. */
static Bytes value_of(const char *from, const char *end, const char *key) {
    const char *found = find(from, end, key);
    return found ? (Bytes){found + strlen(key), strcspn(found + strlen(key), ",}")} : (Bytes){0};
}

Bytes network_disguise_inspect(const Context *context, Bytes reply) {
    /* In the order that both engines write them. */
    static const char *const keys[] = {
        "\"Gateway\":", "\"IPAddress\":", "\"IPPrefixLen\":", "\"MacAddress\":"};
    Rewrite rewrite = rewrite_begin(context, reply);
    /* Podman's libpod reply has the mode after the settings. */
    const char *mode = context->dialect == DIALECT_DOCKER
                           ? find(rewrite.start, rewrite.end, MODE_KEY)
                           : rewrite.start;
    const char *settings = find(mode, rewrite.end, "\"NetworkSettings\":{");
    const char *networks = find(settings, rewrite.end, "\"Networks\":{");
    const char *endpoint = find(networks, rewrite.end, rewrite.name);
    if (!endpoint)
        return rename_the_rest(&rewrite);
    if (text_starts(text_after(mode, MODE_KEY), rewrite.name))
        rename_at(&rewrite, mode + strlen(MODE_KEY));
    replace(&rewrite, (Bytes){settings, 0}, (Bytes){0});
    for (size_t i = 0; i < COUNT(keys); i++) {
        Bytes blank = value_of(rewrite.copied, networks, keys[i]);
        Bytes value = value_of(endpoint, rewrite.end, keys[i]);
        if (blank.length && blank.length <= strlen("\"\"") && value.length)
            replace(&rewrite, blank, value);
    }
    return rename_the_rest(&rewrite);
}

/* A network keeps its name for life. NULL once it is gone. */
static const char *network_name(Context *context, const char *id) {
    Network *state = context->gateway->network;
    for (size_t i = 0; i < NETWORK_NAMES_KEPT; i++)
        if (text_equals(state->names[i].id, id))
            return *state->names[i].name ? state->names[i].name : NULL;
    Json *network = NULL;
    int status = engine_ask(context->engine, context->arena, "GET",
                            object_path(context, OBJECT_NETWORK, id), NULL, &network);
    if (status != 200 && status != 404)
        return NULL;
    const char *name = status == 200 ? object_name(network) : "";
    size_t slot = state->names_added++ % NETWORK_NAMES_KEPT;
    (void)snprintf(state->names[slot].id, ID_LENGTH + 1, "%s", id);
    (void)snprintf(state->names[slot].name, NETWORK_NAME_SIZE, "%s", name);
    return *name ? name : NULL;
}

Bytes network_name_modes(Context *context, Bytes reply) {
    Text out = {.arena = context->arena};
    const char *copied = reply.data, *end = reply.data + reply.length;
    for (const char *mode = reply.data;
         context->engine->traits.network_mode_is_id && (mode = find(mode, end, MODE_KEY "\""));) {
        mode += strlen(MODE_KEY "\"");
        if (strspn(mode, TEXT_HEX) != ID_LENGTH || mode[ID_LENGTH] != '"')
            continue;
        char id[ID_LENGTH + 1] = {0};
        const char *name = network_name(context, memcpy(id, mode, ID_LENGTH));
        if (!name)
            continue;
        text_add_bytes(&out, (Bytes){copied, (size_t)(mode - 1 - copied)});
        json_write(&out, &(Json){.type = JSON_STRING, .text = name});
        copied = mode + ID_LENGTH + 1;
    }
    if (copied == reply.data)
        return reply;
    text_add_bytes(&out, (Bytes){copied, (size_t)(end - copied)});
    return text_bytes(&out);
}
