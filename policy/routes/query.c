/* A request's query, read as its engine reads it. The engines differ on letter case, on repeated
 * keys and on what is true, and the gateway acts on some values itself. */
#include "common/base/url.h"
#include "policy/routes/request.h"

#include <string.h>

enum {
    QUERY_KEYS_MAX = 4096
};

static QueryReaders reader_of(const Judge *judge, const Request *request) {
    if (!judge->engine->libpod)
        return DOCKER_API;
    return request->dialect == DIALECT_LIBPOD ? LIBPOD_API : PODMAN_COMPAT_API;
}

/* Go's own spellings. Podman's Docker-style API took no others before 4.7. */
static const char *read_strict_bool(const char *value) {
    if (text_among(value, "1 t T true True TRUE on"))
        return "true";
    return text_among(value, "0 f F false False FALSE") ? "false" : NULL;
}

/* To Docker all is true but a few words. It trims Unicode's spaces too, so only ASCII will do. */
static const char *read_loose_bool(Arena *arena, const char *value) {
    static const char spaces[] = " \t\n\v\f\r";
    static const char *const untrue[] = {"", "0", "no", "false", "none"};
    value += strspn(value, spaces);
    size_t length = strlen(value);
    while (length && strchr(spaces, value[length - 1]))
        length--;
    for (size_t i = 0; i < length; i++)
        if ((unsigned char)value[i] >= 0x80)
            return NULL;
    value = value[length] ? arena_slice(arena, value, length) : value;
    for (size_t i = 0; i < COUNT(untrue); i++)
        if (text_equals_folded(value, untrue[i]))
            return "false";
    return "true";
}

static const char *judge_bool(Judge *judge, const Request *request, const QueryKey *key,
                              const char *value) {
    bool strict = request->dialect == DIALECT_LIBPOD ||
                  (judge->engine->libpod && judge->engine->version < VERSION(4, 7, 0));
    const char *truth = strict ? read_strict_bool(value) : read_loose_bool(judge->arena, value);
    if (!truth)
        judge_fail(judge, 400, "the query's %s must be true or false, not \"%s\"", key->name,
                   value);
    return truth;
}

static bool is_empty(const char *value) {
    return !*value || text_equals_folded(value, "false") || text_among(value, "0 null [] {}");
}

/* Docker hands these to the host's ps, and picks the container's lines by a column's heading. */
static bool are_plain_ps_arguments(Arena *arena, const char *value) {
    static const char *const plain =
        "-e -f -ef -A -a -x -u -w -ww -l -o -eo -Ao -ax -aux -efww -axo a x u o ax aux axu auxw "
        "auxww waux axo pid ppid pgid uid gid user group ruser rgroup huser hgroup hpid comm args "
        "cmd command time etime stime start tty stat state nice pcpu pmem %cpu %mem vsz rss label "
        "seccomp capeff capprm capinh capbnd capamb";
    Strings words = strings_split(arena, value, ' ');
    for (size_t i = 0; i < words.count; i++) {
        Strings columns = strings_split(arena, words.items[i], ',');
        for (size_t j = 0; j < columns.count; j++)
            if (*columns.items[j] && !text_among(columns.items[j], plain))
                return false;
    }
    return true;
}

static bool normalise_filter(Arena *arena, Json *filter) {
    if (filter->type == JSON_NULL)
        filter->type = JSON_OBJECT;
    if (filter->type != JSON_ARRAY && filter->type != JSON_OBJECT)
        return false;
    JSON_EACH(value, filter) {
        if (value->type != (filter->type == JSON_ARRAY ? JSON_STRING : JSON_BOOL))
            return false;
        if (value->type == JSON_STRING)
            *value =
                (Json){.type = JSON_BOOL, .truth = true, .key = value->text, .next = value->next};
    }
    filter->type = JSON_OBJECT;
    return !arena->failed;
}

static const char *judge_filters(Judge *judge, const char *value) {
    const char *problem = NULL;
    Json *filters = json_parse(judge->arena, bytes_of(value), &problem);
    if (json_is(filters, JSON_NULL))
        return "{}";
    bool shaped = json_is(filters, JSON_OBJECT);
    JSON_EACH(filter, filters)
        shaped = shaped && normalise_filter(judge->arena, filter);
    if (shaped)
        return json_encode(judge->arena, filters);
    judge_fail(judge, 400, "the query's filters are not valid: %s",
               problem ? problem : "write them as {\"label\":[\"a=b\"]}");
    return NULL;
}

/* The value to forward, or NULL to drop it or with the verdict set. */
static const char *judge_value(Judge *judge, const Request *request, const QueryKey *key,
                               const char *value) {
    int64_t number = 0;
    /* To Docker, some flags are on by default but off when they are there and empty. */
    if (!*value)
        return key->type == QUERY_TEXT_OR_EMPTY ||
                       (key->type == QUERY_BOOL && !judge->engine->libpod)
                   ? value
                   : NULL;
    switch (key->type) {
    case QUERY_BOOL:
        return judge_bool(judge, request, key, value);
    case QUERY_NUMBER:
        if (text_to_integer(value, &number))
            return value;
        judge_fail(judge, 400, "the query's %s must be a whole number, not \"%s\"", key->name,
                   value);
        return NULL;
    case QUERY_TEXT:
    case QUERY_TEXT_OR_EMPTY:
        return value;
    case QUERY_PS_ARGUMENTS:
        if (are_plain_ps_arguments(judge->arena, value))
            return value;
        judge_refuse(judge, RULE_DENIED_QUERY,
                     "ps_args \"%s\" would go to the host's ps; use -ef, aux or -o with plain "
                     "columns, or run ps with exec",
                     value);
        return NULL;
    case QUERY_FILTERS:
        return judge_filters(judge, value);
    case QUERY_DENIED:
        if (!is_empty(value))
            judge_refuse(judge, key->rule ? key->rule : RULE_DENIED_QUERY,
                         "the query parameter %s is not allowed: %s", key->name,
                         key->advice ? key->advice : "leave it out");
        return NULL;
    case QUERY_IGNORED:
        break;
    }
    return NULL;
}

static bool is_read(const Judge *judge, const Request *request, const QueryKey *key) {
    QueryReaders reader = reader_of(judge, request);
    return (key->readers == EVERY_ENGINE || (key->readers & reader)) &&
           (reader != DOCKER_API || !key->since || request_version(judge, request) >= key->since);
}

/* Docker's keys have one spelling, and Podman's match in any case. */
static bool spells(const Judge *judge, const QueryKey *key, const char *name) {
    return (judge->engine->libpod ? text_equals_folded : text_equals)(key->name, name);
}

static const QueryKey *find_key(const Judge *judge, const Request *request, const char *name) {
    for (const QueryKey *key = request->route->query; key && key->name; key++)
        if (spells(judge, key, name))
            return key;
    return NULL;
}

/* Dropping a key that a later release reads, such as `dryrun`, could do harm. */
static bool keys_are_listed(const Judge *judge, const Request *request) {
    return judge->engine->libpod ? judge->engine->version <= LISTED_PODMAN
                                 : request_version(judge, request) <= LISTED_DOCKER_API;
}

static void judge_unknown_key(Judge *judge, const Request *request, const Pair *asked) {
    /* dockerode repeats a JSON body's fields in the query, where no engine reads them. */
    if (keys_are_listed(judge, request) || is_empty(asked->value) ||
        request->route->body >= BODY_CONTAINER)
        strings_add(judge->arena, &judge->verdict.dropped, asked->key);
    else
        judge_refuse(judge, RULE_DENIED_QUERY,
                     "the query parameter %s is not known for this endpoint, and the engine is "
                     "newer than the gateway; leave it out, or ask the user to upgrade "
                     "container-gateway",
                     asked->key);
}

static bool takes_first(const EngineTraits *engine, const QueryKey *key) {
    return !engine->libpod || key->type == QUERY_FILTERS ||
           (key->first_wins_since && engine->version >= key->first_wins_since);
}

/* Of a key that is given several times, keeps in @chosen the value that the engine would take. */
static void choose(Judge *judge, const QueryKey *key, const Pair *asked, Pairs *chosen) {
    Pair *earlier = NULL;
    for (size_t i = 0; !key->repeatable && !earlier && i < chosen->count; i++)
        earlier = spells(judge, key, chosen->items[i].key) ? &chosen->items[i] : NULL;
    if (!earlier)
        pairs_add(judge->arena, chosen, asked->key, asked->value);
    else if (!text_equals(earlier->key, asked->key) && !text_equals(earlier->value, asked->value))
        judge_refuse(judge, RULE_AMBIGUOUS_FIELD,
                     "the query spells %s in two ways, and Podman would take either; send one",
                     key->name);
    else if (!takes_first(judge->engine, key))
        earlier->value = asked->value;
}

bool request_judge_query(Judge *judge, Request *request) {
    Pairs asked = {0}, chosen = {0};
    if (!url_parse_query(judge->arena, request->raw_query, &asked))
        return judge_fail(judge, 400, "the query holds a raw `;`, a broken %%-escape or bad UTF-8");
    if (asked.count > QUERY_KEYS_MAX)
        return judge_fail(judge, 400, "the query has more than %d parameters", QUERY_KEYS_MAX);
    for (size_t i = 0; i < asked.count; i++) {
        const QueryKey *key = find_key(judge, request, asked.items[i].key);
        if (!key)
            judge_unknown_key(judge, request, &asked.items[i]);
        else if (is_read(judge, request, key))
            choose(judge, key, &asked.items[i], &chosen);
    }
    for (size_t i = 0; i < chosen.count && !judge->verdict.status; i++) {
        const QueryKey *key = find_key(judge, request, chosen.items[i].key);
        const char *value = judge_value(judge, request, key, chosen.items[i].value);
        if (value)
            pairs_add(judge->arena, &request->query, key->name, value);
    }
    return !judge->verdict.status;
}
