#include "policy/routes/prune_filter.h"

#include "common/base/moment.h"

#include <fnmatch.h>
#include <math.h>
#include <string.h>

/* The filters, other than labels, that the engine takes on this route. */
static const char *filters_taken(const Judge *judge, const Request *request) {
    bool podman = judge->engine->libpod;
    if (request->route->object == OBJECT_VOLUME)
        return podman ? "until all anonymous" : "all";
    if (request->route->action != ACTION_IMAGE)
        return "until";
    return request->dialect == DIALECT_LIBPOD ? "until dangling all" : "until dangling";
}

static void apply_switch(const Request *request, const char *name, bool on, PruneFilter *filter) {
    if (text_equals(name, "anonymous")) {
        filter->anonymous_volumes = on;
        filter->named_volumes = !on;
    } else if (request->route->object == OBJECT_VOLUME) {
        filter->named_volumes = on;
    } else if (text_equals(name, "all")) {
        filter->tagged_images = on;
    } else if (request->dialect == DIALECT_DOCKER) { /* libpod discards `dangling` */
        filter->tagged_images = !on;
    }
}

static bool read_one(Judge *judge, const Request *request, const Json *values, double now,
                     PruneFilter *filter) {
    const char *name = values->key, *taken = filters_taken(judge, request);
    const char *only = json_count(values) == 1 ? json_first(values)->key : "";
    /* Podman skips such a value, and Docker heeds it in some filters. */
    JSON_EACH(value, values)
        if (!value->truth)
            return judge_fail(judge, 400, "the filter %s has a value that is marked false", name);
    if (text_equals(name, "label"))
        filter->labels = values;
    else if (text_equals(name, "label!"))
        filter->excluded_labels = values;
    else if (!text_among(name, taken))
        return judge_fail(judge, 400, "invalid filter '%s': this prune takes label label! %s", name,
                          taken);
    else if (text_equals(name, "until"))
        return moment_parse(only, now, &filter->until) ||
               judge_fail(judge, 400,
                          "the filter until takes one duration, such as 24h, or one timestamp");
    else if (!text_among(only, "true 1 false 0"))
        return judge_fail(judge, 400, "the filter %s takes true or false", name);
    else
        apply_switch(request, name, text_among(only, "true 1"), filter);
    return true;
}

bool prune_filter_read(Judge *judge, const Request *request, double now, PruneFilter *filter) {
    const EngineTraits *engine = judge->engine;
    bool podman = engine->libpod;
    *filter = (PruneFilter){
        .until = INFINITY,
        .named_volumes = podman ? engine->version < VERSION(6, 0, 0)
                                : request_version(judge, request) < VERSION(1, 42, 0),
        .anonymous_volumes = true,
        .tagged_images = request_flag(request, "all"),
        .label_patterns = podman,
    };
    const Json *filters = request_filters(judge->arena, request);
    if (json_first(json_get(filters, "all")) && json_first(json_get(filters, "anonymous")))
        return judge_fail(judge, 400, "the filters all and anonymous exclude each other");
    JSON_EACH(values, filters)
        if (json_first(values) && !read_one(judge, request, values, now, filter))
            return false;
    return !judge->arena->failed || judge_out_of_memory(judge);
}

/* @around goes on both sides of a key with `*`. */
static bool has_label(const PruneFilter *filter, const Json *labels, const char *wanted,
                      const char *around) {
    SCOPED(arena_deinit) Arena arena = {0};
    const char *key = arena_slice(&arena, wanted, strcspn(wanted, "="));
    const char *value = text_after(wanted + strlen(key), "=");
    const char *pattern = filter->label_patterns && strchr(key, '*')
                              ? arena_format(&arena, "%s%s%s", around, key, around)
                              : NULL;
    bool any_value = !value || (filter->label_patterns && !*value);
    JSON_EACH(label, labels)
        if (label->key &&
            (text_equals(label->key, key) || (pattern && fnmatch(pattern, label->key, 0) == 0)) &&
            (any_value || text_equals(json_text(label), value)))
            return true;
    return arena.failed && *around;
}

bool prune_filter_selects(const PruneFilter *filter, const Json *labels, const Json *created) {
    double moment = 0;
    /* Select no more than any release of the engines would: one excluded label spares an object,
     * and Podman 4 finds a pattern anywhere in a key. */
    JSON_EACH(excluded, filter->excluded_labels)
        if (has_label(filter, labels, excluded->key, "*"))
            return false;
    if (!isinf(filter->until) &&
        !(created && created->text && moment_parse(created->text, 0, &moment) &&
          moment < filter->until))
        return false;
    JSON_EACH(wanted, filter->labels)
        if (!has_label(filter, labels, wanted->key, ""))
            return false;
    return true;
}
