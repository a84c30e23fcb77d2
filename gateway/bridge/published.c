#include "gateway/bridge/published.h"

#include "backends/engine/backend.h"
#include "backends/engine/call.h"
#include "common/base/url.h"
#include "gateway/bridge/contact.h"
#include "gateway/ownership/ownership.h"

#include <stdio.h>
#include <string.h>

enum {
    QUIET_DELAY = 500
};

static void add(Published *published, const char *address, int64_t port) {
    Ports *ports = &published->ports;
    if (!*address || text_equals(address, "0.0.0.0"))
        address = CONTACT_ADDRESS;
    else if (text_equals(address, "::"))
        address = "::1";
    if (port < 1 || port > UINT16_MAX || ports->count == FRAME_PORTS_MAX ||
        strlen(address) >= INET6_ADDRSTRLEN || ports_have(ports, (uint32_t)port))
        return;
    (void)snprintf(published->addresses[ports->count], INET6_ADDRSTRLEN, "%s", address);
    ports->items[ports->count++] = (uint16_t)port;
}

static void add_mapping(Published *published, const Json *mapping) {
    if (text_equals(json_text(json_get(mapping, "Type")), "tcp"))
        add(published, json_text_or(json_get(mapping, "IP"), ""),
            json_integer_or(json_get(mapping, "PublicPort"), 0));
    if (!strstr(json_text_or(json_get(mapping, "protocol"), ""), "tcp"))
        return;
    int64_t first = json_integer_or(json_get(mapping, "host_port"), 0);
    int64_t range = json_integer_or(json_get(mapping, "range"), 1);
    if (first < 1 || first > UINT16_MAX)
        return;
    for (int64_t i = 0; i == 0 || (i < range && i < FRAME_PORTS_MAX); i++)
        add(published, json_text_or(json_get(mapping, "host_ip"), ""), first + i);
}

void published_read(const Json *containers, const char *root, Published *published) {
    published->ports.count = 0;
    JSON_EACH(container, containers) {
        if (!text_equals(json_text(JSON_AT(container, "Labels", LABEL_ROOT)), root) ||
            !text_equals(json_text(json_get(container, "State")), "running"))
            continue;
        JSON_EACH(mapping, json_get(container, "Ports"))
            add_mapping(published, mapping);
    }
}

const char *published_address(const Published *published, uint32_t port) {
    for (size_t i = 0; i < published->ports.count; i++)
        if (published->ports.items[i] == port)
            return published->addresses[i];
    return NULL;
}

void published_fetch(Engine *engine, const Project *project, Published *published) {
    SCOPED(arena_deinit) Arena arena = {0};
    /* Podman 4's Docker-style list shows only the first port of a range. */
    const char *path =
        arena_format(&arena, "%s/containers/json?filters=%s", engine->backend->native_prefix,
                     ownership_filter(&arena, project));
    Json *containers = NULL;
    int status = engine_ask(engine, &arena, "GET", path, NULL, &containers);
    published_read(status == 200 ? containers : NULL, project->root, published);
}

static const char *events_path(Arena *arena, const Project *project) {
    Json *filters = json_new(arena, JSON_OBJECT);
    json_push(json_ensure(arena, filters, "label", JSON_ARRAY),
              json_new_string(arena, arena_format(arena, LABEL_ROOT "=%s", project->root)));
    static const char *const events[] = {"start", "die", "died", "pause", "unpause"};
    for (size_t i = 0; i < COUNT(events); i++)
        json_push(json_ensure(arena, filters, "event", JSON_ARRAY),
                  json_new_string(arena, events[i]));
    return arena_format(arena, "/events?filters=%s",
                        url_escaped(arena, json_encode(arena, filters)));
}

void published_watch(Engine *engine, const Project *project, const Published *published,
                     TaskBody *changed, void *data) {
    SCOPED(arena_deinit) Arena arena = {0};
    SCOPED(call_close) Call call = {0};
    EngineRequest request = {.method = "GET",
                             .target = engine_target(engine, &arena, events_path(&arena, project)),
                             .patient = true};
    int error = call_open(&call, engine, &arena, &request);
    changed(data);
    Reply reply;
    if (error < 0 || call_read_head(&call, &arena, &reply) < 0 || reply.status != 200)
        return;
    for (Bytes piece; http_read_body(&call.reader, &piece, WAIT_FOREVER) > 0;) {
        /* No port is mirrored, so none has to be closed quickly. The look-up can wait, and need not
         * compete with the command that caused the event. */
        if (!published->ports.count)
            task_sleep(QUIET_DELAY);
        changed(data);
    }
}
