#include "policy/images/ledger.h"

static const struct {
    const char *key;
    JsonType entry;
} sections[LEDGER_SECTIONS] = {
    [LEDGER_TAGS] = {"tags", JSON_STRING},
    [LEDGER_MOVING] = {"moving", JSON_STRING},
    [LEDGER_IMAGES] = {"images", JSON_BOOL},
    [LEDGER_ONBUILD] = {"onbuild", JSON_ARRAY},
};

Json *ledger_new(Arena *arena) {
    Json *ledger = json_new(arena, JSON_OBJECT);
    json_set(ledger, "version", json_new_integer(arena, LEDGER_VERSION));
    return ledger;
}

static bool holds_only(const Json *object, JsonType type) {
    JSON_EACH(entry, object)
        if (!json_is(entry, type))
            return false;
    return !object || json_is(object, JSON_OBJECT);
}

static bool well_formed(const Json *ledger) {
    for (EngineKind engine = 0; engine < ENGINE_KINDS; engine++)
        for (int section = 0; section < LEDGER_SECTIONS; section++)
            if (!holds_only(JSON_AT(ledger, engine_kind_name(engine), sections[section].key),
                            sections[section].entry))
                return false;
    return true;
}

LedgerState ledger_parse(Arena *arena, Bytes text, Json **ledger) {
    const char *problem = NULL;
    *ledger = json_parse(arena, text, &problem);
    int64_t version = json_integer_or(json_get(*ledger, "version"), 0);
    if (version == LEDGER_VERSION && well_formed(*ledger))
        return LEDGER_READ;
    *ledger = ledger_new(arena);
    return version > LEDGER_VERSION ? LEDGER_NEWER : LEDGER_DAMAGED;
}

const Json *ledger_get(const Json *ledger, EngineKind engine, LedgerSection section,
                       const char *key) {
    return key ? JSON_AT(ledger, engine_kind_name(engine), sections[section].key, key) : NULL;
}

bool ledger_put(Arena *arena, Json *ledger, EngineKind engine, LedgerSection section,
                const char *key, const Json *value) {
    const Json *old = ledger_get(ledger, engine, section, key);
    SCOPED(arena_deinit) Arena scratch = {0};
    if (old && value ? text_equals(json_encode(&scratch, old), json_encode(&scratch, value))
                     : !old && !value)
        return false;
    Json *entries =
        json_ensure(arena, json_ensure(arena, ledger, engine_kind_name(engine), JSON_OBJECT),
                    sections[section].key, JSON_OBJECT);
    json_remove(entries, key);
    if (value)
        json_set(entries, arena_copy(arena, key),
                 json_parse_reply(arena, bytes_of(json_encode(&scratch, value))));
    for (size_t count = json_count(entries); count > LEDGER_ENTRIES_MAX; count--)
        json_detach(entries, json_first(entries));
    return true;
}
