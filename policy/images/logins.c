#include "policy/images/logins.h"

#include "policy/images/names.h"

static const char *member(const Json *login, const char *key) {
    return json_text_or(json_get_folded(login, key), "");
}

static bool is_map(const Json *sent) {
    return json_is(json_first(sent), JSON_OBJECT);
}

const Json *logins_find(Arena *arena, const Json *sent, const char *registry) {
    if (!is_map(sent))
        return sent;
    JSON_EACH(login, sent)
        if (login->key && text_equals(names_login_registry(arena, login->key), registry))
            return login;
    return NULL;
}

static Json *new_login(Arena *arena, const char *username, const char *password) {
    Json *login = json_new(arena, JSON_OBJECT);
    json_set_string(arena, login, "username", username);
    json_set_string(arena, login, "password", password);
    return login;
}

const Json *logins_for_podman(Arena *arena, const Json *sent, const char *registry) {
    const Json *own = logins_find(arena, sent, registry);
    const char *username = member(own, "username"), *token = member(own, "identitytoken");
    /* Only the single form can carry a token. */
    if (*username && *token) {
        Json *login = new_login(arena, username, member(own, "password"));
        json_set_string(arena, login, "identitytoken", token);
        return login;
    }
    /* Before 4.6, Podman looks on in the user's files unless the map has this very registry. A
     * password without a name counts as found, and still asks for an anonymous token. */
    Json *map = json_new(arena, JSON_OBJECT);
    bool complete = *username && *member(own, "password");
    json_set(map, registry,
             complete ? new_login(arena, username, member(own, "password"))
                      : new_login(arena, "", "anonymous"));
    /* Mirrors, the registries of short names, and logins for part of a registry. */
    JSON_EACH(login, is_map(sent) ? sent : NULL) {
        if (!login->key || !*member(login, "username") || !*member(login, "password"))
            continue;
        const char *host = names_login_registry(arena, login->key);
        const char *key = text_starts(login->key, host) ? login->key : host;
        if (reference_is_registry(host))
            json_set(map, key,
                     new_login(arena, member(login, "username"), member(login, "password")));
    }
    return map;
}
