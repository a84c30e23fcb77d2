/* gateway/handlers/objects: the handlers of containers, execs, pods, volumes, networks and the
 * engine as a whole. It uses gateway/handlers/steps and the services, and keeps no state between
 * requests. */
#pragma once

#include "gateway/exchange/exchange.h"

Handler handle_relay, handle_ping, handle_info, handle_events, handle_swarm_leave,
    handle_plugin_inspect;
Handler judge_create, handle_create;
Handler handle_inspect, handle_list, handle_stats, handle_prune, handle_remove,
    handle_remove_missing;
Handler handle_start, handle_stop, handle_unpause, handle_attach, handle_copy;
Handler handle_update, handle_rename, handle_connect, handle_exec_create, handle_exec_start;
Handler judge_volume_import, handle_volume_import;
