#include "policy/buildkit/names.h"

#include <string.h>

#define SHARED_KEY_HEADER "X-Docker-Expose-Session-Sharedkey"

static bool is_name(const char *text) {
    return text_made_of(text, TEXT_ALNUM "-_") && strlen(text) <= BUILD_NAME_MAX;
}

char *names_build_for_client(Arena *arena, const Project *project, const char *name) {
    const char *dot = name ? strrchr(name, '.') : NULL;
    if (!dot || !text_equals(dot + 1, project->id))
        return NULL;
    return arena_slice(arena, name, (size_t)(dot - name));
}

char *names_build_for_engine(Judge *judge, const char *name) {
    const char *own = names_build_for_client(judge->arena, judge->project, name);
    if (is_name(own ? own : name))
        return arena_format(judge->arena, "%s.%s", own ? own : name, judge->project->id);
    judge_refuse(judge, RULE_BUILD_OWNER,
                 "\"%s\" does not name a build of this project; `docker buildx history ls` lists "
                 "those",
                 name ? name : "");
    return NULL;
}

const char *names_open_session(Judge *judge, Pairs *headers) {
    const char *id = pairs_get(headers, SESSION_HEADER);
    if (!is_name(id)) {
        judge_refuse(judge, RULE_BUILD_OWNER,
                     SESSION_HEADER " must be 1 to %d letters, digits, - or _", BUILD_NAME_MAX);
        return NULL;
    }
    /* The engine keeps a copy of the last context under this key, and sends for only those files
     * whose size or time differs. With another's key, a client could claim to have its files. */
    const char *key = pairs_get(headers, SHARED_KEY_HEADER);
    key = arena_format(judge->arena, "%s.%s", key ? key : "", judge->project->id);
    pairs_remove(headers, SHARED_KEY_HEADER);
    pairs_add(judge->arena, headers, SHARED_KEY_HEADER, key);
    pairs_remove(headers, SESSION_HEADER);
    pairs_add(judge->arena, headers, SESSION_HEADER, id);
    return id;
}

const char *names_session_id(const char *reference) {
    const char *colon = strchr(reference, ':');
    return colon && colon[1] ? colon + 1 : reference;
}
