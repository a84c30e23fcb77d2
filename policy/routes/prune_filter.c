#include "policy/routes/prune_filter.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static const char *read_number(const char *text, double *number) {
    char *end = NULL;
    *number = strtod(text, &end);
    return end != text && end == text + strspn(text, TEXT_DIGITS ".") ? end : NULL;
}

static bool parse_duration(const char *text, double *seconds) {
    static const struct {
        const char *name;
        double seconds;
    } units[] = {{"ns", 1e-9}, {"us", 1e-6}, {"ms", 1e-3}, {"s", 1}, {"m", 60}, {"h", 3600}};
    *seconds = 0;
    do {
        double count = 0;
        text = read_number(text, &count);
        if (!text)
            return false;
        size_t unit = 0;
        while (unit < COUNT(units) && !text_starts(text, units[unit].name))
            unit++;
        if (unit == COUNT(units))
            return false;
        *seconds += count * units[unit].seconds;
        text += strlen(units[unit].name);
    } while (*text);
    return true;
}

static bool parse_timestamp(const char *text, double *moment) {
    struct tm parts = {.tm_isdst = -1}, zone = {0};
    const char *rest = strptime(text, "%Y-%m-%d", &parts);
    static const char *const optional[] = {"T%H", ":%M", ":%S"};
    for (size_t i = 0; i < COUNT(optional) && rest && *rest == *optional[i]; i++)
        rest = strptime(rest, optional[i], &parts);
    double fraction = 0;
    if (rest && *rest == '.')
        rest = read_number(rest, &fraction);
    if (!rest)
        return false;
    if (!*rest) {
        *moment = (double)mktime(&parts) + fraction;
        return true;
    }
    bool offset = *rest == '+' || *rest == '-';
    if (!text_equals(rest, "Z") && !(offset && text_equals(strptime(rest + 1, "%H:%M", &zone), "")))
        return false;
    int east = (zone.tm_hour * 60 + zone.tm_min) * (*rest == '-' ? -60 : 60);
    *moment = (double)(timegm(&parts) - east) + fraction;
    return true;
}

bool moment_parse(const char *text, double now, double *moment) {
    double ago = 0;
    if (text_equals(read_number(text, moment), ""))
        return true;
    if (!parse_duration(text, &ago))
        return parse_timestamp(text, moment);
    *moment = now - ago;
    return true;
}

static bool read_one(Judge *judge, const Request *request, const Json *values, double now,
                     PruneFilter *filter) {
    const char *only = json_count(values) == 1 ? json_first(values)->key : "";
    bool of_volumes = request->route->object == OBJECT_VOLUME;
    if (text_equals(values->key, "label")) {
        filter->labels = values;
    } else if (text_equals(values->key, "label!")) {
        filter->excluded_labels = values;
    } else if (text_equals(values->key, "until")) {
        if (!moment_parse(only, now, &filter->until))
            return judge_fail(judge, 400,
                              "the filter until takes one duration, such as 24h, or one timestamp");
    } else if (of_volumes && text_among(values->key, "all anonymous")) {
        if (!text_among(only, "true 1 false 0"))
            return judge_fail(judge, 400, "the filter %s takes true or false", values->key);
        filter->named_volumes = text_among(only, "true 1") == text_equals(values->key, "all");
    } else {
        return judge_fail(judge, 400, "invalid filter '%s': a prune takes label, label! and until",
                          values->key);
    }
    return true;
}

bool prune_filter_read(Judge *judge, const Request *request, double now, PruneFilter *filter) {
    const EngineTraits *engine = judge->engine;
    *filter = (PruneFilter){
        .until = INFINITY,
        .named_volumes = engine->kind == ENGINE_PODMAN
                             ? engine->version < VERSION(6, 0, 0)
                             : request_version(judge, request) < VERSION(1, 42, 0),
    };
    JSON_EACH(values, request_filters(judge->arena, request))
        if (json_first(values) && !read_one(judge, request, values, now, filter))
            return false;
    return !judge->arena->failed;
}

static bool has_label(const Json *labels, const char *wanted) {
    size_t length = strcspn(wanted, "=");
    JSON_EACH(label, labels)
        if (label->key && strlen(label->key) == length && !strncmp(label->key, wanted, length))
            return !wanted[length] || text_equals(json_text(label), wanted + length + 1);
    return false;
}

static bool has_every_label(const Json *labels, const Json *wanted) {
    JSON_EACH(one, wanted)
        if (!has_label(labels, one->key))
            return false;
    return true;
}

bool prune_filter_selects(const PruneFilter *filter, const Json *labels, const Json *created) {
    double moment = 0;
    /* Any one excluded label spares it: never more than either engine would take. */
    JSON_EACH(excluded, filter->excluded_labels)
        if (has_label(labels, excluded->key))
            return false;
    if (!isinf(filter->until) &&
        !(created && created->text && moment_parse(created->text, 0, &moment) &&
          moment < filter->until))
        return false;
    return has_every_label(labels, filter->labels);
}
