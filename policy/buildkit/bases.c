#include "policy/buildkit/bases.h"

#include <ctype.h>
#include <string.h>

enum {
    SYNTAX_REGEX = 2
};

bool bases_are_restricted(const Policy *policy) {
    return !strings_have(&policy->images.pull, "*");
}

bool bases_refuse_source_policy(Judge *judge) {
    return judge_refuse(judge, RULE_DENIED_BUILD_PARAMETER,
                        "a source policy changes a build's sources after they are judged; unset "
                        "EXPERIMENTAL_BUILDKIT_SOURCE_POLICY");
}

static void add_glob(Text *regex, const char *glob) {
    for (; *glob; glob++) {
        const char *set_end = *glob == '[' ? strchr(glob + 1, ']') : NULL;
        if (set_end) {
            bool negated = glob[1] == '!';
            text_add_format(regex, "[%s%.*s", negated ? "^" : "", (int)(set_end - glob) - negated,
                            glob + 1 + negated);
            glob = set_end;
        } else if (*glob == '*' || *glob == '?') {
            text_add(regex, *glob == '*' ? ".*" : ".");
        } else {
            text_add_format(regex, "%s%c", ispunct((unsigned char)*glob) ? "\\" : "", *glob);
        }
    }
}

static void add_alternatives(Text *regex, const Strings *globs) {
    for (size_t i = 0; i < globs->count; i++) {
        text_add_char(regex, '|');
        add_glob(regex, globs->items[i]);
    }
}

/* As reference_matches: in full or in Docker's short spelling, with the tag or without it. */
static char *allowed_images(Judge *judge, const Strings *stored) {
    Text regex = {.arena = judge->arena};
    text_add(&regex, "^docker-image://(docker\\.io/(library/)?)?($^");
    add_alternatives(&regex, &judge->policy->images.pull);
    add_alternatives(&regex, stored);
    text_add(&regex, ")(:[\\w.-]+)?(@.+)?$");
    return (char *)text_string(&regex);
}

static Bytes encode_policy(Judge *judge, const Strings *stored) {
    Wire__Selector every = WIRE__SELECTOR__INIT;
    every.has_syntax = true;
    every.syntax = SYNTAX_REGEX;
    every.pattern = (char *)"^docker-image";
    Wire__Selector allowed = every;
    allowed.pattern = allowed_images(judge, stored);
    Wire__SourceRule deny = WIRE__SOURCE_RULE__INIT, allow = deny, *rules[] = {&deny, &allow};
    deny.has_deny = deny.deny = true;
    deny.selector = &every;
    allow.selector = &allowed;
    Wire__SourcePolicy policy = WIRE__SOURCE_POLICY__INIT;
    policy.has_version = true;
    policy.version = 1;
    policy.n_rules = COUNT(rules);
    policy.rules = rules;
    Bytes frame = frame_encode(judge->arena, &policy.base);
    return frame.length ? (Bytes){frame.data + FRAME_PREFIX, frame.length - FRAME_PREFIX} : frame;
}

bool bases_judge(Judge *judge, const Rpc *rpc, Wire__Build *build) {
    ProtobufCBinaryData *given = &build->source_policy;
    if (!bases_are_restricted(judge->policy))
        return !given->len || bases_refuse_source_policy(judge);
    if (judge->engine->version < VERSION(24, 0, 0))
        return judge_refuse(judge, RULE_IMAGE_PULL,
                            "BuildKit in Docker %s cannot be held to images.pull; set "
                            "DOCKER_BUILDKIT=0, or upgrade to 24 or later",
                            judge->engine->version_text);
    bool pulls_again =
        text_equals(attributes_get(ATTRIBUTES(build, options), "image-resolve-mode"), "pull");
    Bytes wanted = encode_policy(judge, pulls_again ? &(Strings){0} : &rpc->stored_images);
    if (given->len &&
        (given->len != wanted.length || memcmp(given->data, wanted.data, wanted.length) != 0))
        return bases_refuse_source_policy(judge);
    build->has_source_policy = true;
    *given = (ProtobufCBinaryData){wanted.length, (uint8_t *)wanted.data};
    return true;
}
