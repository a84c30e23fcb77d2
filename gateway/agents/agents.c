#include "gateway/agents/agents.h"

#include "common/base/path.h"
#include "common/system/log.h"

#include <stdlib.h>

extern const Agent claude_code_agent;

const Agent *const agents[] = {&claude_code_agent, NULL};

const char *agents_read_denials(Arena *arena, const char *home, const char *root,
                                Denials **denials) {
    *denials = NULL;
    for (const Agent *const *agent = agents; *agent; agent++) {
        Denials *own = arena_alloc(arena, sizeof *own);
        const char *problem =
            own ? (*agent)->read_denials(arena, home, root, own) : "out of memory";
        if (problem)
            return problem;
        own->next = *denials;
        *denials = own;
    }
    return NULL;
}

uint16_t agents_bridge_port(const char *home, const char *root) {
    SCOPED(arena_deinit) Arena arena = {0};
    uint16_t port = 0;
    for (const Agent *const *agent = agents; *agent && !port; agent++) {
        const char *problem = (*agent)->read_bridge_port(&arena, home, root, &port);
        if (problem)
            log_say(LOG_WARNING, "%s", problem);
    }
    return port;
}

bool agents_in_sandbox(void) {
    const Agent *const *agent = agents;
    while (*agent && !getenv((*agent)->sandbox_variable))
        agent++;
    return *agent;
}

const Agent *agents_read_hook(const Json *input, HookEvent *event) {
    const Agent *const *agent = agents;
    while (*agent && !(*agent)->read_hook(input, event))
        agent++;
    return *agent;
}

const Agent *agents_for_settings(Arena *arena, const char *path) {
    for (const Agent *const *agent = agents; path && *agent; agent++)
        if (text_equals(path_name(path_parent(arena, path)), (*agent)->settings_folder))
            return *agent;
    return agents[0];
}
