#include "gateway/agents/claude/port.h"

#include "gateway/bridge/contact.h"

/* Above the ports that Linux hands out by itself, and above those that services use. */
enum {
    PORT_FIRST = 61000
};

uint16_t port_of_project(Arena *arena, const Settings *settings, const char **problem) {
    const char *file = NULL;
    const Json *chosen = settings_value(settings, &file, "env", PORT_VARIABLE);
    if (!chosen)
        return (uint16_t)(PORT_FIRST + text_hash(settings->root) % (UINT16_MAX + 1 - PORT_FIRST));
    uint16_t port = contact_parse_port(chosen->text);
    if (!port)
        *problem = arena_format(arena, PORT_VARIABLE " in %s must be from 1024 to 65535",
                                text_printable(arena, file));
    return port;
}

bool port_is_allowed(Arena *arena, const Settings *settings, uint16_t port) {
    const char *wanted = contact_entry(arena, port);
    for (const SettingsFile *file = settings->files; file; file = file->next)
        JSON_EACH(entry, JSON_AT(file->content, "sandbox", "network", "allowedDomains"))
            if (text_equals(json_text(entry), wanted))
                return true;
    return false;
}
