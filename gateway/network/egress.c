/* The proxy listens on the host's loopback, which a container cannot reach. So it is given
 *   - in a virtual machine (macOS), the engine's name for the host;
 *   - on a rootful Linux engine, its network's gateway address, where the gateway forwards;
 *   - on a rootless one, an address of the host, if the proxy listens there too. */
#include "gateway/network/egress.h"

#include "backends/engine/backend.h"
#include "gateway/network/forwarder.h"
#include "gateway/network/network.h"
#include "gateway/ownership/ownership.h"

#include <arpa/inet.h>
#include <errno.h>

#ifdef __APPLE__
enum {
    ENGINE_IN_VM = true
};
#else
enum {
    ENGINE_IN_VM = false
};
#endif

static bool proxy_listens(Context *context, const char *address) {
    Socket *socket = NULL;
    int error = forwarder_connect(address, context->gateway->egress.port, &socket);
    socket_close(socket);
    return error == -ENOMEM ? judge_out_of_memory(&context->judge) : !error;
}

static bool proxy_is_up(Context *context) {
    return context->gateway->egress.mode != EGRESS_OFF && proxy_listens(context, PROXY_ADDRESS);
}

static bool refuse_without_proxy(Context *context, const char *where) {
    const EgressSetup *egress = &context->gateway->egress;
    if (context->judge.verdict.status)
        return false;
    return egress->mode != EGRESS_REQUIRE ||
           judge_refuse(&context->judge, RULE_EGRESS_REQUIRED,
                        "--egress is `require`, but no proxy listens on port %d %s; ask the user "
                        "to start it",
                        egress->port, where);
}

bool egress_admits(Context *context) {
    return context->gateway->egress.mode != EGRESS_REQUIRE || proxy_is_up(context) ||
           refuse_without_proxy(context, "of the loopback");
}

/* Forwards from the IPv4 gateway address of @network, and returns that address. */
static const char *forward_from(Context *context, const Json *network, const char **subnet) {
    const Json *ranges = JSON_AT(network, "IPAM", "Config");
    JSON_EACH(range, ranges ? ranges : json_get(network, "subnets")) {
        *subnet = json_text(json_get_folded(range, "Subnet"));
        const char *address = forwarder_open(context->gateway, context->arena, *subnet,
                                             json_text(json_get_folded(range, "Gateway")));
        if (address)
            return address;
    }
    *subnet = NULL;
    return NULL;
}

static const Json *fetch_network(Context *context, const char *name) {
    Object network;
    ownership_look_up(context, OBJECT_NETWORK, name, &network);
    return network.inspect;
}

/* @network may be NULL, as for a container in another's network. */
static const char *bridge_address(Context *context, const Json *network, const char **subnet) {
    Object own;
    if ((!network || text_equals(object_name(network), "none")) &&
        network_ensure_default(context, &own))
        network = own.inspect;
    return forward_from(context, network, subnet);
}

static const char *host_address(Context *context) {
    uv_interface_address_t *interfaces = NULL;
    int count = 0;
    const char *found = NULL;
    if (uv_interface_addresses(&interfaces, &count) < 0)
        return NULL;
    for (int i = 0; i < count && !found; i++) {
        const struct sockaddr_in *address = &interfaces[i].address.address4;
        if (interfaces[i].is_internal || address->sin_family != AF_INET)
            continue;
        const char *own = arena_copy(context->arena, inet_ntoa(address->sin_addr));
        found = proxy_listens(context, own) ? own : NULL;
    }
    uv_free_interface_addresses(interfaces, count);
    const char *name = context->engine->backend->rootless_host_name;
    return found && name ? name : found;
}

static bool needs_forwarder(const Context *context) {
    return !context->gateway->egress.host && !ENGINE_IN_VM && !context->engine->traits.rootless;
}

static const char *host_without_forwarder(Context *context) {
    if (context->gateway->egress.host)
        return context->gateway->egress.host;
    return ENGINE_IN_VM ? context->engine->backend->host_name : host_address(context);
}

static bool add_variables(Context *context, const char *host, const char *subnet,
                          Pairs *variables) {
    Arena *arena = context->arena;
    if (!host) {
        judge_warn(&context->judge, "no proxy variables were set: containers cannot reach the "
                                    "egress proxy on this engine; see --egress-host");
        return refuse_without_proxy(context, "at an address that containers can reach");
    }
    const char *url = arena_format(arena, "http://%s:%d", host, context->gateway->egress.port);
    const char *direct =
        arena_format(arena, "localhost,127.0.0.1,::1%s%s", subnet ? "," : "", subnet ? subnet : "");
    /* curl and wget read only the lower-case names for plain HTTP. */
    const Pair all[] = {{"HTTP_PROXY", url}, {"HTTPS_PROXY", url}, {"NO_PROXY", direct},
                        {"http_proxy", url}, {"https_proxy", url}, {"no_proxy", direct}};
    for (size_t i = 0; i < COUNT(all); i++)
        pairs_add(arena, variables, all[i].key, all[i].value);
    return true;
}

static bool find_variables(Context *context, const Json *network, bool for_build,
                           Pairs *variables) {
    if (!proxy_is_up(context))
        return refuse_without_proxy(context, "of the loopback");
    if (!needs_forwarder(context))
        return add_variables(context, host_without_forwarder(context), NULL, variables);
    if (for_build)
        network = fetch_network(context, context->engine->backend->default_network);
    const char *subnet = NULL, *host = bridge_address(context, network, &subnet);
    return add_variables(context, host, subnet, variables);
}

bool egress_for_container(Context *context, const Json *network, Pairs *variables) {
    return find_variables(context, network, false, variables);
}

bool egress_for_build(Context *context, Pairs *variables) {
    return find_variables(context, NULL, true, variables);
}

void egress_restore(Context *context, const Json *container) {
    const EgressSetup *egress = &context->gateway->egress;
    if (egress->mode == EGRESS_OFF || !needs_forwarder(context))
        return;
    const char *port = arena_format(context->arena, ":%d", egress->port), *subnet = NULL;
    bool proxied = false;
    JSON_EACH(variable, JSON_AT(container, "Config", "Env"))
        proxied |=
            text_starts(json_text(variable), "HTTP_PROXY=") && text_ends(variable->text, port);
    JSON_EACH(network, proxied ? JSON_AT(container, "NetworkSettings", "Networks") : NULL)
        if (network->key)
            forward_from(context, fetch_network(context, network->key), &subnet);
}
