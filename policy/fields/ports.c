/* Published ports listen on the host's loopback, unless the policy names another address. */
#include "common/base/address.h"
#include "policy/fields/allowances.h"
#include "policy/fields/checks.h"

#include <stdlib.h>
#include <string.h>

static bool judge_binding(Walk *walk, Json *binding) {
    const char *key = walk_spell(walk, "HostIp", "host_ip");
    const char *asked = json_text_or(json_get(binding, key), "");
    /* The engines listen on all interfaces if they cannot read an address, so they get it in its
     * canonical spelling. */
    const char *address = *asked ? address_canonical(walk->arena, asked) : "0.0.0.0";
    if (!address)
        return field_refuse(walk, RULE_PUBLISH_ADDRESS, asked,
                            "is not an IP address; publish on 127.0.0.1");
    if (text_among(address, "0.0.0.0 ::")) {
        if (allowance_claim(walk, ALLOW_PUBLISH_ADDRESS, address))
            return true;
        judge_warn(walk->judge, "ports are published on the host's loopback only");
        address = *address == ':' ? "::1" : "127.0.0.1";
    } else if (!text_starts(address, "127.") && !text_equals(address, "::1") &&
               !allowance_require(walk, ALLOW_PUBLISH_ADDRESS, address,
                                  "would open the port to other machines; publish on 127.0.0.1")) {
        return false;
    }
    json_set_string(walk->arena, binding, key, address);
    return true;
}

static bool judge_bindings(Walk *walk, Json *bindings) {
    JSON_EACH(binding, bindings)
        if (!judge_binding(walk, binding))
            return false;
    return true;
}

static bool judge_published(Walk *walk, Json *published) {
    if (walk_is_libpod(walk))
        return judge_bindings(walk, published);
    JSON_EACH(port, published) {
        /* To Docker, an empty list of bindings means one on all interfaces. */
        if (!json_first(port))
            json_push(port, json_new(walk->arena, JSON_OBJECT));
        if (!judge_bindings(walk, port))
            return false;
    }
    return true;
}

static const char *published_key(const Walk *walk) {
    return walk_spell(walk, "PortBindings", "portmappings");
}

bool finish_ports(Walk *walk) {
    Json *settings = walk_host_settings(walk);
    Json *all = json_get(settings, walk_spell(walk, "PublishAllPorts", "publish_image_ports"));
    if (json_is_true(all) && !allowance_claim(walk, ALLOW_PUBLISH_ADDRESS, "0.0.0.0")) {
        walk->findings->publish_all = true;
        all->truth = false;
    }
    walk->keys[walk->depth++] = published_key(walk);
    bool allowed = judge_published(walk, json_get(settings, published_key(walk)));
    walk->depth--;
    return allowed;
}

static bool is_mapped(const Json *mappings, int64_t port, const char *protocol) {
    JSON_EACH(mapping, mappings) {
        int64_t first = json_integer_or(json_get(mapping, "container_port"), 0);
        int64_t range = json_integer_or(json_get(mapping, "range"), 0);
        const char *protocols = json_text_or(json_get(mapping, "protocol"), "");
        if (first > 0 && port >= first && (port == first || port - first < range) &&
            strstr(*protocols ? protocols : "tcp", protocol))
            return true;
    }
    return false;
}

static void publish(Walk *walk, int64_t port, const char *protocol) {
    Arena *arena = walk->arena;
    Json *settings = walk_host_settings(walk), *binding = json_new(arena, JSON_OBJECT);
    if (walk_is_libpod(walk)) {
        Json *mappings = json_ensure(arena, settings, published_key(walk), JSON_ARRAY);
        if (is_mapped(mappings, port, protocol))
            return;
        json_set(binding, "container_port", json_new_integer(arena, port));
        json_set_string(arena, binding, "protocol", protocol);
        json_push(mappings, binding);
    } else {
        Json *ports = json_ensure(arena, settings, published_key(walk), JSON_OBJECT);
        const char *key = arena_format(arena, "%d/%s", (int)port, protocol);
        if (json_get(ports, key))
            return;
        json_push(json_ensure(arena, ports, key, JSON_ARRAY), binding);
    }
    judge_binding(walk, binding);
}

/* Keys are PORT[-LAST][/PROTOCOL]; in libpod's `expose`, the value lists the protocols. */
static bool publish_exposed(Walk *walk, const Json *exposed, size_t *count) {
    JSON_EACH(entry, exposed) {
        char *end = NULL;
        long first = strtol(entry->key, &end, 10);
        long last = *end == '-' ? strtol(end + 1, &end, 10) : first;
        const char *listed = *end == '/' ? end + 1 : json_text_or(entry, "");
        Strings protocols = strings_split(walk->arena, *listed ? listed : "tcp", ',');
        for (long port = first; port > 0 && port <= last && port <= UINT16_MAX; port++) {
            *count += protocols.count;
            if (*count > BODY_CARRIED_MAX)
                return judge_refuse(walk->judge, RULE_RESOURCE_LIMIT,
                                    "-P would publish more than %d ports; name them with -p",
                                    BODY_CARRIED_MAX);
            for (size_t i = 0; i < protocols.count; i++)
                publish(walk, port, protocols.items[i]);
        }
    }
    return true;
}

bool image_ports(Walk *walk, const Json *image) {
    const Json *asked = json_get(walk->request->body, walk_spell(walk, "ExposedPorts", "expose"));
    size_t count = 0;
    return !walk->findings->publish_all ||
           (publish_exposed(walk, asked, &count) &&
            publish_exposed(walk, JSON_AT(image, "Config", "ExposedPorts"), &count));
}
