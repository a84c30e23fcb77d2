#include "policy/builds/build_query.h"

#include "common/base/path.h"
#include "policy/buildkit/frontend.h"
#include "policy/builds/run_mount.h"
#include "policy/builds/source_policy.h"
#include "policy/images/names.h"

#include <inttypes.h>
#include <string.h>

enum {
    TAGS_MAX = 100,
    DEFAULT_CPU_PERIOD = 100000,
    NANO = 1000000000
};

#define UPLOAD_PREFIX "upload-request:"
#define PRIVATE_NETWORK "[{\"Name\":\"user\",\"Host\":true},{\"Name\":\"network\",\"Host\":false}]"

/* A key's value, or NULL if it is absent or empty. */
static const char *given(const Request *request, const char *key) {
    const char *value = pairs_get(&request->query, key);
    return value && *value ? value : NULL;
}

static const char *take(Request *request, const char *key) {
    const char *value = given(request, key);
    pairs_remove(&request->query, key);
    return value;
}

static Strings all_given(Arena *arena, const Request *request, const char *key) {
    Strings values = {0};
    for (size_t i = 0; i < request->query.count; i++)
        if (text_equals(request->query.items[i].key, key) && *request->query.items[i].value)
            strings_add(arena, &values, request->query.items[i].value);
    return values;
}

static bool refuse(Judge *judge, const char *key, const char *value, const char *advice) {
    return judge_refuse(judge, RULE_DENIED_BUILD_PARAMETER, "%s=%s: %s", key, value, advice);
}

/* Takes a JSON value out of the query; *@value is NULL if it is absent or empty. */
static bool take_json(Judge *judge, Request *request, const char *key, Json **value) {
    const char *text = take(request, key), *problem = "";
    *value = text ? json_parse(judge->arena, bytes_of(text), &problem) : NULL;
    if (text && !*value)
        return judge_fail(judge, 400, "the build's `%s` is not valid JSON: %s", key, problem);
    if (json_is_empty(*value))
        *value = NULL;
    return true;
}

static void put_json(Judge *judge, Request *request, const char *key, const Json *value) {
    if (!json_is_empty(value))
        pairs_set(judge->arena, &request->query, key, json_encode(judge->arena, value));
}

static bool judge_arguments(Judge *judge, Request *request, const Pairs *variables,
                            BuildQuery *build) {
    if (!take_json(judge, request, "buildargs", &build->arguments))
        return false;
    if (!build->arguments)
        build->arguments = json_new(judge->arena, JSON_OBJECT);
    else if (!json_is(build->arguments, JSON_OBJECT))
        return judge_fail(judge, 400, "the build's `buildargs` must be a JSON object");
    for (size_t i = 0; i < variables->count; i++)
        if (!json_get(build->arguments, variables->items[i].key))
            json_set_string(judge->arena, build->arguments, variables->items[i].key,
                            variables->items[i].value);
    put_json(judge, request, "buildargs", build->arguments);
    return true;
}

/* Containers inherit their image's labels. */
static bool judge_labels(Judge *judge, Request *request) {
    Json *labels = NULL;
    if (!take_json(judge, request, "labels", &labels))
        return false;
    JSON_EACH(label, labels) {
        const char *key = label->key ? label->key : json_text(label);
        if (text_starts(key, LABEL_PREFIX))
            return judge_refuse(judge, RULE_LABEL_CHECK,
                                "the label %s is the gateway's own; choose another name", key);
    }
    put_json(judge, request, "labels", labels);
    return true;
}

static int64_t number(const Request *request, const char *key) {
    int64_t value = 0;
    return text_to_integer(given(request, key), &value) ? value : 0;
}

static void cap(Judge *judge, Request *request, const char *key, int64_t limit) {
    int64_t asked = number(request, key);
    if (limit && (asked <= 0 || asked > limit))
        pairs_set(judge->arena, &request->query, key,
                  arena_format(judge->arena, "%" PRId64, limit));
}

static void apply_limits(Judge *judge, Request *request) {
    cap(judge, request, "memory", judge->policy->limits.memory_bytes);
    if (!judge->policy->limits.nano_cpus)
        return;
    if (number(request, "cpuperiod") != DEFAULT_CPU_PERIOD)
        pairs_remove(&request->query, "cpuquota");
    pairs_set(judge->arena, &request->query, "cpuperiod",
              arena_format(judge->arena, "%d", DEFAULT_CPU_PERIOD));
    cap(judge, request, "cpuquota", judge->policy->limits.nano_cpus / (NANO / DEFAULT_CPU_PERIOD));
}

static bool refuse_network(Judge *judge, const char *network) {
    return judge_refuse(judge, RULE_BUILD_ENTITLEMENT,
                        "a build cannot use the network \"%s\"; leave --network out, or use none",
                        network);
}

static bool judge_docker_network(Judge *judge, Request *request, BuildQuery *build) {
    const char *mode = given(request, "networkmode");
    if (!mode || text_among(mode, "default bridge none"))
        return true;
    if (build->buildkit || text_equals(mode, "host") || strchr(mode, ':'))
        return refuse_network(judge, mode);
    build->network = mode;
    return true;
}

/* Without `nsoptions`, Podman builds on the host's network. */
static bool judge_podman_namespaces(Judge *judge, Request *request) {
    const char *mode = take(request, "networkmode");
    bool offline = text_among(mode, "1 none NetworkDisabled");
    if (mode && !offline && !text_among(mode, "0 2 default bridge NetworkDefault NetworkEnabled"))
        return refuse_network(judge, mode);
    Json *options = NULL;
    if (!take_json(judge, request, "nsoptions", &options))
        return false;
    JSON_EACH(option, options) {
        const char *name = json_text_or(json_get_folded(option, "Name"), "");
        const char *path = json_text_or(json_get_folded(option, "Path"), "");
        bool host = json_is_true(json_get_folded(option, "Host"));
        if (text_equals(name, "network")) {
            if (!offline && (host || (*path && !text_among(path, "bridge pasta slirp4netns"))))
                return refuse_network(judge, host ? "host" : path);
        } else if (*path || (host && !text_among(name, "user cgroup"))) {
            return judge_refuse(judge, RULE_NAMESPACE,
                                "a build cannot share the %s namespace; leave the option out",
                                name);
        }
    }
    pairs_set(judge->arena, &request->query, "nsoptions", PRIVATE_NETWORK);
    pairs_set(judge->arena, &request->query, "networkmode", offline ? "1" : "0");
    return true;
}

/* The podman CLI always sends these two, by default with values that change nothing. */
static bool judge_podman_confinement(Judge *judge, Request *request) {
    const char *seccomp = take(request, "seccomp");
    if (seccomp && !text_ends(seccomp, "/containers/seccomp.json"))
        return refuse(judge, "seccomp", seccomp, "builds use the engine's profile; leave it out");
    Json *mapping = NULL;
    if (!take_json(judge, request, "idmappingoptions", &mapping))
        return false;
    if (!json_is_empty(json_get_folded(mapping, "UIDMap")) ||
        !json_is_empty(json_get_folded(mapping, "GIDMap")) ||
        json_is_true(json_get_folded(mapping, "AutoUserNs")))
        return refuse(judge, "idmappingoptions", "...", "build without --userns options");
    return true;
}

/* Podman renames `src` out of the context unchecked, and without one reads the host's. */
static bool judge_secrets(Judge *judge, Request *request, BuildQuery *build) {
    Json *secrets = NULL;
    if (!take_json(judge, request, "secrets", &secrets))
        return false;
    JSON_EACH(secret, secrets) {
        Strings options = strings_split(judge->arena, json_text_or(secret, ""), ',');
        const char *id = NULL, *file = NULL;
        for (size_t i = 0; i < options.count; i++) {
            if (text_starts(options.items[i], "id="))
                id = text_after(options.items[i], "id=");
            else if (text_starts(options.items[i], "src="))
                file = text_after(options.items[i], "src=");
        }
        if (!id || !text_made_of(file, TEXT_ALNUM "._-") || text_starts(file, "."))
            return refuse(judge, "secrets", json_text_or(secret, ""),
                          "Podman would read this secret on the host; use --secret id=ID,src=FILE");
        strings_add(judge->arena, &build->secret_files, file);
        strings_add(judge->arena, &build->secrets,
                    arena_format(judge->arena, "id=%s,src=%s,type=file", id, file));
    }
    return true;
}

static bool judge_podman(Judge *judge, Request *request, BuildQuery *build) {
    build->from = take(request, "from");
    build->all_stages =
        given(request, "skipunusedstages") && !request_flag(request, "skipunusedstages");
    build->environment = all_given(judge->arena, request, "setenv");
    for (size_t i = 0; i < build->environment.count; i++)
        if (!strchr(build->environment.items[i], '='))
            return judge_refuse(judge, RULE_ENV_HOST,
                                "--env %s would copy the engine's own variable; write NAME=VALUE",
                                build->environment.items[i]);
    /* The gateway applies these two as it writes the Containerfile, so that they are judged. */
    build->run_mounts = all_given(judge->arena, request, "transientRunMounts");
    pairs_remove(&request->query, "transientRunMounts");
    Json *source_policy = NULL;
    if (!take_json(judge, request, "sourcePolicy", &source_policy) ||
        !source_policy_read(judge, source_policy, &build->source_policy))
        return false;
    const char *caches = take(request, "cachefrom");
    if (caches && !text_among(caches, "[] null"))
        judge_warn(judge, "--cache-from is ignored on Podman");
    /* Parallel stages could swap a mount's source under an older Podman. */
    if (!run_mount_is_confined(judge->engine))
        pairs_remove(&request->query, "jobs");
    return judge_podman_namespaces(judge, request) && judge_podman_confinement(judge, request) &&
           judge_secrets(judge, request, build);
}

static bool judge_buildkit(Judge *judge, Request *request, BuildQuery *build) {
    if (!frontend_images_are_confined(judge->engine))
        return refuse(judge, "version", "2",
                      "before 25.0.2, Docker does not confine a `# syntax=` frontend; build with "
                      "buildx, or with DOCKER_BUILDKIT=0");
    Json *outputs = NULL, *caches = NULL, *plain = json_new(judge->arena, JSON_ARRAY);
    if (!take_json(judge, request, "outputs", &outputs) ||
        !take_json(judge, request, "cachefrom", &caches))
        return false;
    JSON_EACH(output, outputs) {
        const char *type = json_text_or(json_get_folded(output, "Type"), "");
        if (!text_among(type, "local tar cacheonly"))
            return refuse(judge, "output type", type, "name the image with -t, or use buildx");
        json_set_string(judge->arena, json_push(plain, json_new(judge->arena, JSON_OBJECT)), "Type",
                        type);
    }
    JSON_EACH(cache, caches) {
        ImageName name;
        if (!reference_judge(judge, json_text_or(cache, ""), &name) ||
            !names_may_pull(judge, &name))
            return false;
    }
    put_json(judge, request, "outputs", plain);
    put_json(judge, request, "cachefrom", caches);
    const char *id = take(request, "buildid");
    if (id)
        pairs_set(judge->arena, &request->query, "buildid", build_query_scoped_id(judge, id));
    build->session = given(request, "session");
    return true;
}

static bool judge_containerfile_path(Judge *judge, Request *request, BuildQuery *build) {
    const char *path = given(request, "dockerfile"), *problem = NULL;
    bool buildah = judge->engine->buildah;
    const Json *list = path && buildah ? json_parse(judge->arena, bytes_of(path), &problem) : NULL;
    if (json_count(list) > 1)
        return refuse(judge, "dockerfile", path, "join the files into one");
    if (json_is(list, JSON_ARRAY))
        path = json_text(json_first(list));
    if (!path)
        return true;
    if (strstr(path, "://") || (buildah && text_ends(path, ".in")))
        return judge_refuse(judge, RULE_CONTAINERFILE,
                            "%s would be fetched or preprocessed on the host; put the finished "
                            "file in the build context",
                            path);
    /* A file from outside the context travels in it, under its absolute path. */
    build->containerfile = path_clean(judge->arena, arena_format(judge->arena, "/%s", path)) + 1;
    return true;
}

bool pull_policy_read(Judge *judge, const char *text, PullPolicy *policy) {
    static const char *const spellings[] = {
        [PULL_MISSING] = "missing ifmissing ifnotpresent pullifmissing",
        [PULL_ALWAYS] = "always newer ifnewer pullalways pullifnewer",
        [PULL_NEVER] = "never pullnever",
    };
    if (!text)
        return true;
    const char *lower = text_lower(judge->arena, text);
    for (*policy = PULL_MISSING; *policy <= PULL_NEVER; ++*policy)
        if (text_among(lower, spellings[*policy]))
            return true;
    return judge_fail(judge, 400, "the pull policy \"%s\" is not always, missing, newer or never",
                      text);
}

static bool take_pull_policy(Judge *judge, Request *request, BuildQuery *build) {
    build->pull = request_flag(request, "pull") ? PULL_ALWAYS : PULL_MISSING;
    build->unverified_tls = text_equals(take(request, "tlsVerify"), "false");
    pairs_remove(&request->query, "pull");
    return pull_policy_read(judge, take(request, "pullpolicy"), &build->pull);
}

bool build_query_judge(Judge *judge, Request *request, const Pairs *variables, BuildQuery *build) {
    bool buildah = judge->engine->buildah;
    Strings platforms = all_given(judge->arena, request, "platform");
    *build = (BuildQuery){
        .buildkit = !buildah && text_equals(given(request, "version"), "2"),
        .tags = all_given(judge->arena, request, "t"),
        .target = given(request, "target"),
        .platform = strings_join(judge->arena, &platforms, ","),
        .all_stages = !buildah,
    };
    pairs_remove(&request->query, "t");
    if (given(request, "version") && !text_among(given(request, "version"), "1 2"))
        return judge_fail(judge, 400, "the builder's `version` must be 1 or 2");
    if (build->tags.count > TAGS_MAX)
        return judge_fail(judge, 413, "a build can have at most %d tags", TAGS_MAX);
    if (text_equals(build->platform, "/") || !*build->platform)
        build->platform = NULL;
    else if (strchr(build->platform, ','))
        return refuse(judge, "platform", build->platform, "build one image for each platform");

    const char *remote = given(request, "remote");
    if (remote && !(build->buildkit && text_among(remote, "client-session upload-request")))
        return refuse(judge, "remote", remote,
                      "the engine would fetch it on the host; download it and build the folder");
    if (!judge_arguments(judge, request, variables, build) || !judge_labels(judge, request) ||
        !(buildah ? judge_podman(judge, request, build)
                  : judge_docker_network(judge, request, build)))
        return false;
    if (build->buildkit)
        return judge_buildkit(judge, request, build);

    static const char *const buildkit_keys[] = {"version", "session", "buildid", "outputs"};
    for (size_t i = 0; i < COUNT(buildkit_keys); i++)
        pairs_remove(&request->query, buildkit_keys[i]);
    apply_limits(judge, request);
    return take_pull_policy(judge, request, build) &&
           judge_containerfile_path(judge, request, build);
}

/* Podman moves a secret's file out of the context, to beside it. Passing the Containerfile as one
 * keeps it from `COPY . .`; a Podman that moved it elsewhere would just fail to find it. */
void build_query_use_containerfile(Arena *arena, Request *request, const BuildQuery *build,
                                   const char *name) {
    Json *secrets = json_new(arena, JSON_ARRAY);
    for (size_t i = 0; i < build->secrets.count; i++)
        json_push(secrets, json_new_string(arena, build->secrets.items[i]));
    json_push(secrets,
              json_new_string(arena, arena_format(arena, "id=%s,src=%s,type=file", name, name)));
    pairs_set(arena, &request->query, "secrets", json_encode(arena, secrets));
    pairs_set(arena, &request->query, "dockerfile", arena_format(arena, "[\"../%s\"]", name));
    if (request->dialect == DIALECT_LIBPOD)
        pairs_set(arena, &request->query, "pullpolicy", "never");
}

const char *build_query_scoped_id(const Judge *judge, const char *id) {
    const char *upload = text_after(id, UPLOAD_PREFIX);
    return arena_format(judge->arena, "%s%s-%s", upload ? UPLOAD_PREFIX : "", judge->project->id,
                        upload ? upload : id);
}
