/* The handlers of containers, execs, pods, volumes, networks and the engine as a whole. */
#pragma once

#include "gateway/relay/exchange.h"

Handler handle_ping, handle_info, handle_events, handle_swarm_leave, handle_plugin_inspect;
Handler handle_create, handle_inspect, handle_list, handle_stats, handle_prune, handle_remove;
Handler handle_start, handle_update, handle_rename, handle_connect, handle_volume_import;
Handler handle_attach, handle_exec_create, handle_exec_start;

/* Answers with @reply, adding the verdict's warnings where its JSON has a place for them. */
bool answer_with_warnings(Exchange *exchange, Reply *reply);
/* Answers a failed create or rename: with a 409 if an outside object holds @name. */
bool answer_name_failure(Exchange *exchange, const char *name, const Reply *reply);
