/* Which networks a container joins, and which addresses a new network may take. */
#include "common/base/address.h"
#include "policy/fields/checks.h"

#include <arpa/inet.h>
#include <string.h>

bool body_is_default_network(const Judge *judge, const char *name) {
    return text_among(name, "default bridge") ||
           (judge->engine->libpod && text_equals(name, "podman"));
}

static bool is_default_mode(const Walk *walk, const char *mode) {
    return !*mode || body_is_default_network(walk->judge, mode) ||
           (walk_on_podman(walk) && text_equals(mode, "private"));
}

/* Modes that give the container a network stack which it shares with nothing. */
static bool is_lone_mode(const Walk *walk, const char *mode) {
    return text_equals(mode, "none") ||
           (walk_on_podman(walk) && text_among(mode, "pasta slirp4netns"));
}

static bool refuse_network(Walk *walk, const char *name) {
    return judge_refuse(walk->judge, RULE_NETWORK,
                        "the network \"%s\" %s; use the default network or one that this project "
                        "created, and publish ports with -p",
                        name,
                        text_equals(name, "host") ? "is the host's own"
                                                  : "is a mode or has options that reach the host");
}

static bool refer_to_network(Walk *walk, const char **slot) {
    if (is_default_mode(walk, *slot))
        *slot = walk->judge->project->network;
    if (strpbrk(*slot, ":,") || text_among(*slot, "host pod") || is_lone_mode(walk, *slot))
        return refuse_network(walk, *slot);
    return walk_refer(walk, (Reference){.kind = OBJECT_NETWORK, .name = *slot, .slot = slot});
}

static bool refer_to_networks(Walk *walk, Json *networks) {
    JSON_EACH(network, networks) {
        if (!refer_to_network(walk, &network->key))
            return false;
        if (json_get(networks, network->key) != network)
            return judge_refuse(walk->judge, RULE_AMBIGUOUS_FIELD,
                                "the default network is named twice; name it once");
    }
    return true;
}

static bool join_container(Walk *walk, const char *name, const char **slot, const char *prefix) {
    return walk_refer(
        walk, (Reference){.kind = OBJECT_CONTAINER, .name = name, .slot = slot, .prefix = prefix});
}

/* NAME[:ALIAS]. Only the default bridge knows these links; elsewhere they belong to the endpoint,
 * where they are aliases in the network's DNS. */
bool check_link(Walk *walk, Json *value) {
    if (!check_alias(walk, value))
        return false;
    const char *link = value->text + (*value->text == '/');
    strings_add(walk->arena, &walk->links, link);
    field_drop(value);
    return join_container(walk, arena_slice(walk->arena, link, strcspn(link, ":")), NULL, NULL);
}

static Json *ensure_endpoint(Walk *walk, const char *network) {
    Json *networking =
        json_ensure(walk->arena, walk->request->body, "NetworkingConfig", JSON_OBJECT);
    Json *endpoints = json_ensure(walk->arena, networking, "EndpointsConfig", JSON_OBJECT);
    if (!json_first(endpoints))
        json_ensure(walk->arena, endpoints, network, JSON_OBJECT);
    return json_first(endpoints);
}

static void move_links(Walk *walk, const char *network) {
    Json *endpoint = walk->links.count ? ensure_endpoint(walk, network) : NULL;
    if (!endpoint || json_first(json_get(endpoint, "Links")))
        return;
    Json *links = json_ensure(walk->arena, endpoint, "Links", JSON_ARRAY);
    for (size_t i = 0; i < walk->links.count; i++)
        json_push(links, json_new_string(walk->arena, walk->links.items[i]));
}

bool finish_docker_networks(Walk *walk) {
    Json *mode = json_ensure(walk->arena, walk_host_settings(walk), "NetworkMode", JSON_STRING);
    if (!mode)
        return false;
    const char *container = text_after(mode->text, "container:");
    bool attached = !container && !is_lone_mode(walk, mode->text);
    if (attached)
        move_links(walk, mode->text);
    Json *endpoints = JSON_AT(walk->request->body, "NetworkingConfig", "EndpointsConfig");
    if (!attached)
        json_remove(endpoints, mode->text);
    if (!refer_to_networks(walk, endpoints))
        return false;
    if (!attached)
        return !container || join_container(walk, container, &mode->text, "container:");
    /* Given endpoints, the engines attach those alone. */
    if (is_default_mode(walk, mode->text) && json_first(endpoints) &&
        !json_get(endpoints, walk->judge->project->network))
        mode->text = json_first(endpoints)->key;
    return refer_to_network(walk, &mode->text);
}

static bool lists_network(const Json *namespaces) {
    JSON_EACH(name, namespaces)
        if (text_equals(json_text(name), "net"))
            return true;
    return false;
}

/* Whether Podman would put it on the bridge that all projects share. */
static bool lands_on_default_bridge(const Walk *walk, bool follows_pod) {
    const Json *body = walk->request->body, *shared = json_get(body, "shared_namespaces");
    const char *mode = json_text_or(JSON_AT(body, "netns", "nsmode"), "");
    bool pod_without_network =
        json_is_true(json_get(body, "no_infra")) || (json_first(shared) && !lists_network(shared));
    if (pod_without_network || json_first(json_get(body, "Networks")))
        return false;
    if (text_equals(mode, "bridge"))
        return true;
    return is_default_mode(walk, mode) && (!follows_pod || text_equals(mode, "private")) &&
           !walk->judge->engine->rootless;
}

static Json *ask_for_default_network(Walk *walk) {
    Arena *arena = walk->arena;
    Json *body = walk->request->body;
    json_set_string(arena, json_ensure(arena, body, "netns", JSON_OBJECT), "nsmode", "bridge");
    Json *networks = json_ensure(arena, body, "Networks", JSON_OBJECT);
    json_ensure(arena, networks, "default", JSON_OBJECT);
    return networks;
}

bool pod_networks(Walk *walk, const Json *pod) {
    bool shares = !json_is_empty(json_get(pod, "InfraContainerID")) &&
                  lists_network(json_get(pod, "SharedNamespaces"));
    return !lands_on_default_bridge(walk, shares) ||
           refer_to_networks(walk, ask_for_default_network(walk));
}

bool finish_libpod_networks(Walk *walk) {
    Json *body = walk->request->body, *detail = JSON_AT(body, "netns", "value");
    const char *mode = json_text_or(JSON_AT(body, "netns", "nsmode"), "");
    if (text_equals(mode, "container") && !json_is_empty(detail)) {
        if (!join_container(walk, detail->text, &detail->text, NULL))
            return false;
    } else if (!json_is_empty(detail)) {
        return refuse_network(walk, arena_format(walk->arena, "%s:%s", mode, detail->text));
    } else if (!is_default_mode(walk, mode) && !is_lone_mode(walk, mode) &&
               !text_equals(mode, "pod")) {
        return refuse_network(walk, mode);
    }
    if (lands_on_default_bridge(walk, json_get(body, "pod") != NULL))
        ask_for_default_network(walk);
    return refer_to_networks(walk, json_get(body, "Networks"));
}

/* Podman writes these unescaped into the files of its DNS server. */
bool check_alias(Walk *walk, Json *value) {
    for (const char *at = value->text; *at; at++)
        if ((unsigned char)*at <= ' ' || *at == ',')
            return field_refuse(walk, RULE_AMBIGUOUS_FIELD, value->text,
                                "holds a space, comma or control character; use a host name");
    return true;
}

static bool is_private_range(const char *start, int64_t length) {
    static const struct {
        int family, bits;
        unsigned char start[4];
    } ranges[] = {
        {AF_INET, 8, {10}},
        {AF_INET, 12, {172, 16}},
        {AF_INET, 16, {192, 168}},
        {AF_INET, 15, {198, 18}},
        {AF_INET, 24, {192, 0, 2}},
        {AF_INET, 24, {198, 51, 100}},
        {AF_INET, 24, {203, 0, 113}},
        {AF_INET6, 7, {0xfc}},
        {AF_INET6, 32, {0x20, 0x01, 0x0d, 0xb8}},
    };
    for (size_t i = 0; i < COUNT(ranges); i++) {
        unsigned char address[sizeof(struct in6_addr)];
        bool inside = length >= ranges[i].bits && inet_pton(ranges[i].family, start, address) == 1;
        for (int bit = 0; inside && bit < ranges[i].bits; bit++)
            inside = !((address[bit / 8] ^ ranges[i].start[bit / 8]) & (0x80 >> bit % 8));
        if (inside)
            return true;
    }
    return false;
}

bool check_subnet(Walk *walk, Json *value) {
    if (!*value->text)
        return true;
    Strings parts = strings_split(walk->arena, value->text, '/');
    int64_t length = 0;
    if (parts.count == 1)
        return field_refuse(walk, RULE_MALFORMED, value->text,
                            "has no mask; add one, as in 10.1.0.0/24");
    if (parts.count != 2 || !address_canonical(walk->arena, parts.items[0]) ||
        !text_to_integer(parts.items[1], &length))
        return field_refuse(walk, RULE_MALFORMED, value->text,
                            "is not an address and a mask; write it like 10.1.0.0/24");
    return is_private_range(parts.items[0], length) ||
           field_refuse(walk, RULE_NETWORK, value->text,
                        "is not a private range, so it would capture the host's traffic to those "
                        "addresses; choose within 10.0.0.0/8, 172.16.0.0/12, 192.168.0.0/16 or "
                        "fc00::/7");
}
