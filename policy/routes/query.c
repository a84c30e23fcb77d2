#include "policy/routes/query.h"

#include "policy/base/url.h"

#include <string.h>

static bool is_false(const char *value) {
    static const char *const spellings[] = {"", "0", "no", "false", "none", "f", "off"};
    for (size_t i = 0; i < COUNT(spellings); i++)
        if (text_equals_folded(value, spellings[i]))
            return true;
    return false;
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
static const char *judge_value(Judge *judge, const QueryKey *key, const char *value) {
    int64_t number = 0;
    if (!*value && key->type != QUERY_TEXT_OR_EMPTY)
        return NULL;
    switch (key->type) {
    case QUERY_BOOL:
        return is_false(value) ? "false" : "true";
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

static const QueryKey *find_key(const Route *route, const char *name) {
    for (const QueryKey *key = route->query; key && key->name; key++)
        if (text_equals_folded(key->name, name))
            return key;
    return NULL;
}

static void judge_unknown_key(Judge *judge, const Route *route, const Pair *asked) {
    /* dockerode repeats a JSON body's fields in the query, where no engine reads them. */
    if (is_empty(asked->value) || route->body >= BODY_CONTAINER)
        strings_add(judge->arena, &judge->verdict.dropped, asked->key);
    else
        judge_refuse(judge, RULE_DENIED_QUERY,
                     "the query parameter %s is not known for this endpoint; leave it out",
                     asked->key);
}

bool query_judge(Judge *judge, const char *query, Request *request) {
    Pairs asked = {0};
    if (!url_parse_query(judge->arena, query, &asked))
        return judge_fail(judge, 400, "the query holds a raw `;`, a broken %%-escape or bad UTF-8");
    if (asked.count > QUERY_KEYS_MAX)
        return judge_fail(judge, 400, "the query has more than %d parameters", QUERY_KEYS_MAX);
    for (size_t i = 0; i < asked.count && !judge->verdict.status; i++) {
        const QueryKey *key = find_key(request->route, asked.items[i].key);
        if (!key) {
            judge_unknown_key(judge, request->route, &asked.items[i]);
            continue;
        }
        const char *value = judge_value(judge, key, asked.items[i].value);
        const char *earlier = key->repeatable ? NULL : pairs_get(&request->query, key->name);
        if (value && !earlier)
            pairs_add(judge->arena, &request->query, key->name, value);
        else if (value && !text_equals(value, earlier))
            judge_refuse(judge, RULE_AMBIGUOUS_FIELD,
                         "the query gives %s two values, and the engines differ on which counts; "
                         "send one",
                         key->name);
    }
    return !judge->verdict.status;
}
