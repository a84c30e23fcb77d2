/* The engine keeps the IDs that a create was sent with. Replies show the names again. */
#include "gateway/objects/objects.h"

#include <stdio.h>
#include <string.h>

#define MODE_KEY "\"NetworkMode\":\""

/* A network keeps its name for life. NULL once it is gone. */
static const char *network_name(Exchange *exchange, const char *id) {
    Objects *objects = exchange->gateway->objects;
    for (size_t i = 0; i < NETWORK_NAMES_KEPT; i++)
        if (text_equals(objects->network_names[i].id, id))
            return *objects->network_names[i].name ? objects->network_names[i].name : NULL;
    Json *network = NULL;
    int status = engine_ask(exchange->engine, exchange->arena, "GET",
                            object_path(exchange, OBJECT_NETWORK, id), NULL, &network);
    if (status != 200 && status != 404)
        return NULL;
    const char *name = status == 200 ? object_name(network) : "";
    size_t slot = objects->network_names_added++ % NETWORK_NAMES_KEPT;
    (void)snprintf(objects->network_names[slot].id, ID_LENGTH + 1, "%s", id);
    (void)snprintf(objects->network_names[slot].name, NETWORK_NAME_SIZE, "%s", name);
    return *name ? name : NULL;
}

/* On the bytes, as in disguise.c. Podman's modes are never a network. */
Bytes network_name_modes(Exchange *exchange, Bytes reply) {
    Text out = {.arena = exchange->arena};
    const char *copied = reply.data, *end = reply.data + reply.length;
    for (const char *mode = reply.data;
         exchange->engine->traits.kind == ENGINE_DOCKER &&
         (mode = bytes_find((Bytes){mode, (size_t)(end - mode)}, MODE_KEY));) {
        mode += strlen(MODE_KEY);
        if (strspn(mode, TEXT_HEX) != ID_LENGTH || mode[ID_LENGTH] != '"')
            continue;
        char id[ID_LENGTH + 1] = {0};
        const char *name = network_name(exchange, memcpy(id, mode, ID_LENGTH));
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

bool volumes_from_name(Exchange *exchange, Json *container) {
    JSON_EACH(source, JSON_AT(container, "HostConfig", "VolumesFrom")) {
        const char *text = json_text_or(source, "");
        const char *id = arena_slice(exchange->arena, text, strcspn(text, ":"));
        Object found;
        Standing standing = is_full_id(id)
                                ? ownership_look_up(exchange, OBJECT_CONTAINER, id, &found)
                                : STANDING_MISSING;
        if (standing == STANDING_UNKNOWN)
            return false;
        if (standing >= STANDING_SHARED)
            source->text =
                arena_format(exchange->arena, "%s%s", object_name(found.inspect), text + ID_LENGTH);
    }
    return true;
}

Bytes removal_report_name(const Exchange *exchange, Bytes reply) {
    Arena *arena = exchange->arena;
    Json *reports = bytes_find(reply, "\"RawInput\"") ? json_parse_reply(arena, reply) : NULL;
    JSON_EACH(report, reports) {
        const char *name =
            pairs_get(&exchange->names, json_text_or(json_get(report, "RawInput"), ""));
        if (name)
            json_set_string(arena, report, "RawInput", name);
    }
    return reports ? bytes_of(json_encode(arena, reports)) : reply;
}
