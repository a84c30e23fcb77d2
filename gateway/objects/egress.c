/* The proxy listens on the host's loopback, which a container cannot reach. So it is given
 *   - in a virtual machine (macOS), the engine's name for the host;
 *   - on a rootful Linux engine, its network's gateway address, where the gateway forwards;
 *   - on a rootless one, an address of the host, if the proxy listens there too. */
#include "gateway/objects/egress.h"

#include "gateway/objects/forwarder.h"
#include "gateway/objects/objects.h"

#include <arpa/inet.h>

#ifdef __APPLE__
enum {
    ENGINE_IN_VM = true
};
#else
enum {
    ENGINE_IN_VM = false
};
#endif

static bool proxy_listens(const Gateway *gateway, const char *address) {
    Socket *socket = NULL;
    bool listens = forwarder_dial(address, gateway->egress.port, &socket) == 0;
    socket_close(socket);
    return listens;
}

static bool proxy_is_up(const Gateway *gateway) {
    return gateway->egress.mode != EGRESS_OFF && proxy_listens(gateway, PROXY_ADDRESS);
}

static bool refuse_without_proxy(Exchange *exchange, const char *where) {
    const EgressSetup *egress = &exchange->gateway->egress;
    return egress->mode != EGRESS_REQUIRE ||
           judge_refuse(&exchange->judge, RULE_EGRESS_REQUIRED,
                        "--egress is `require`, but no proxy listens on port %d %s; ask the user "
                        "to start it",
                        egress->port, where);
}

bool egress_admits(Exchange *exchange) {
    return exchange->gateway->egress.mode != EGRESS_REQUIRE || proxy_is_up(exchange->gateway) ||
           refuse_without_proxy(exchange, "of the loopback");
}

/* Forwards from the IPv4 gateway address of @network, and returns that address. */
static const char *forward_from(Exchange *exchange, const Json *network, const char **subnet) {
    const Json *ranges = JSON_AT(network, "IPAM", "Config");
    JSON_EACH(range, ranges ? ranges : json_get(network, "subnets")) {
        *subnet = json_text(json_get_folded(range, "Subnet"));
        const char *address = forwarder_open(exchange->gateway, exchange->arena, *subnet,
                                             json_text(json_get_folded(range, "Gateway")));
        if (address)
            return address;
    }
    *subnet = NULL;
    return NULL;
}

static const Json *fetch_network(Exchange *exchange, const char *name) {
    Object network;
    ownership_look_up(exchange, OBJECT_NETWORK, name, &network);
    return network.inspect;
}

static const char *bridge_address(Exchange *exchange, const char **subnet) {
    bool podman = exchange->engine->traits.kind == ENGINE_PODMAN;
    const Json *network = exchange->network;
    /* A build, or a container in another's network. */
    if (!network && exchange->request.route->action != ACTION_CREATE)
        network = fetch_network(exchange, podman ? "podman" : "bridge");
    Object own;
    if ((!network || text_equals(object_name(network), "none")) &&
        network_ensure_default(exchange, &own))
        network = own.inspect;
    return forward_from(exchange, network, subnet);
}

static const char *host_address(Exchange *exchange) {
    uv_interface_address_t *interfaces = NULL;
    int count = 0;
    const char *found = NULL;
    if (uv_interface_addresses(&interfaces, &count) < 0)
        return NULL;
    for (int i = 0; i < count && !found; i++) {
        const struct sockaddr_in *address = &interfaces[i].address.address4;
        if (interfaces[i].is_internal || address->sin_family != AF_INET)
            continue;
        const char *own = arena_copy(exchange->arena, inet_ntoa(address->sin_addr));
        found = proxy_listens(exchange->gateway, own) ? own : NULL;
    }
    uv_free_interface_addresses(interfaces, count);
    /* Under pasta the container has the host's address itself, and only this name leads out. */
    return found && exchange->engine->traits.kind == ENGINE_PODMAN ? "host.containers.internal"
                                                                   : found;
}

static const char *reachable_host(Exchange *exchange, const char **subnet) {
    const EngineTraits *engine = &exchange->engine->traits;
    if (exchange->gateway->egress.host)
        return exchange->gateway->egress.host;
    if (ENGINE_IN_VM)
        return engine->kind == ENGINE_PODMAN ? "host.containers.internal" : "host.docker.internal";
    return engine->rootless ? host_address(exchange) : bridge_address(exchange, subnet);
}

bool egress_variables(Exchange *exchange, Pairs *variables) {
    Arena *arena = exchange->arena;
    if (!proxy_is_up(exchange->gateway))
        return refuse_without_proxy(exchange, "of the loopback");
    const char *subnet = NULL, *host = reachable_host(exchange, &subnet);
    if (!host) {
        judge_warn(&exchange->judge, "no proxy variables were set: containers cannot reach the "
                                     "egress proxy on this engine; see --egress-host");
        return !exchange->judge.verdict.status &&
               refuse_without_proxy(exchange, "at an address that containers can reach");
    }
    const char *url = arena_format(arena, "http://%s:%d", host, exchange->gateway->egress.port);
    const char *direct =
        arena_format(arena, "localhost,127.0.0.1,::1%s%s", subnet ? "," : "", subnet ? subnet : "");
    /* curl and wget read only the lower-case names for plain HTTP. */
    const Pair all[] = {{"HTTP_PROXY", url}, {"HTTPS_PROXY", url}, {"NO_PROXY", direct},
                        {"http_proxy", url}, {"https_proxy", url}, {"no_proxy", direct}};
    for (size_t i = 0; i < COUNT(all); i++)
        pairs_add(arena, variables, all[i].key, all[i].value);
    return true;
}

void egress_restore(Exchange *exchange, const Json *container) {
    const EgressSetup *egress = &exchange->gateway->egress;
    if (ENGINE_IN_VM || egress->mode == EGRESS_OFF || egress->host ||
        exchange->engine->traits.rootless)
        return;
    const char *port = arena_format(exchange->arena, ":%d", egress->port), *subnet = NULL;
    bool proxied = false;
    JSON_EACH(variable, JSON_AT(container, "Config", "Env"))
        proxied |=
            text_starts(json_text(variable), "HTTP_PROXY=") && text_ends(variable->text, port);
    JSON_EACH(network, proxied ? JSON_AT(container, "NetworkSettings", "Networks") : NULL)
        if (network->key)
            forward_from(exchange, fetch_network(exchange, network->key), &subnet);
}
