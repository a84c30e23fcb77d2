/* The bodies that real clients sent, as they are and mutated. */
#include "common/system/files.h"
#include "tests/unit/fields/trial.h"
#include "tests/unit/unit.h"

#include <ctype.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <glob.h>

typedef struct {
    Place place;
    BodyKind kind;
    const Json *body;
} Sample;

enum {
    SAMPLES_MAX = 4096,
    MUTANTS = 20000
};

static BodyKind kind_of(const char *target) {
    static const struct {
        const char *pattern;
        BodyKind kind;
    } routes[] = {
        {"*/containers/create", BODY_CONTAINER},
        {"*/pods/create", BODY_POD},
        {"*/containers/*/update", BODY_UPDATE},
        {"*/exec", BODY_EXEC},
        {"*/exec/*/start", BODY_EXEC_START},
        {"*/volumes/create", BODY_VOLUME},
        {"*/networks/create", BODY_NETWORK},
        {"*/networks/*/update", BODY_NETWORK_UPDATE},
        {"*/connect", BODY_CONNECT},
        {"*/disconnect", BODY_DISCONNECT},
        {"*/commit", BODY_COMMIT},
        {"*/auth", BODY_AUTH},
    };
    const char *path = arena_slice(test_arena, target, strcspn(target, "?"));
    for (size_t i = 0; i < COUNT(routes); i++)
        if (fnmatch(routes[i].pattern, path, 0) == 0)
            return routes[i].kind;
    return BODY_NONE;
}

static size_t load_samples(Sample *samples) {
    glob_t files;
    size_t count = 0;
    ck_assert_int_eq(glob(TESTS_DIRECTORY "/fixtures/requests/*.jsonl", 0, NULL, &files), 0);
    for (size_t file = 0; file < files.gl_pathc; file++) {
        const char *path = files.gl_pathv[file];
        Bytes content;
        ck_assert_int_eq(file_read(test_arena, AT_FDCWD, path, 0, SIZE_MAX, &content), 0);
        Strings lines = strings_split(test_arena, content.data, '\n');
        for (size_t i = 0; i < lines.count; i++) {
            const Json *line = json_parse_reply(test_arena, bytes_of(lines.items[i]));
            const char *target = json_text_or(json_get(line, "target"), "");
            Sample sample = {.place = strstr(target, "/libpod/")              ? ON_LIBPOD
                                      : strstr(strrchr(path, '/'), "-podman") ? ON_COMPAT
                                                                              : ON_DOCKER,
                             .kind = kind_of(target),
                             .body = json_get(line, "body")};
            ck_assert_uint_lt(count, SAMPLES_MAX);
            if (sample.kind && json_is(sample.body, JSON_OBJECT))
                samples[count++] = sample;
        }
    }
    globfree(&files);
    ck_assert_uint_gt(count, 200);
    return count;
}

START_TEST(nothing_that_a_real_client_sent_is_refused) {
    Sample *samples = arena_alloc(test_arena, SAMPLES_MAX * sizeof *samples);
    for (size_t i = load_samples(samples); i-- > 0;) {
        const Trial *trial = trial_run(test_arena, samples[i].place, samples[i].kind, NULL,
                                       json_clone(test_arena, samples[i].body));
        ck_assert_msg(trial->allowed, "%s", judge_message(&trial->judge));
        ck_assert_pstr_eq(trial_instability(trial, samples[i].place), NULL);
    }
}
END_TEST

static size_t roll(uint64_t *state, size_t sides) {
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (size_t)(*state >> 33) % sides;
}

static Json *child_at(const Json *parent, size_t index) {
    Json *child = json_first(parent);
    while (index--)
        child = child->next;
    return child;
}

/* Changes one value somewhere in @node, or grafts in what @donor has in the same place. */
static void mutate(Arena *arena, uint64_t *state, Json *node, const Json *donor) {
    static const char *const texts[] = {
        "",       "host",    "default",       "bridge",       "none",
        "::",     "0.0.0.0", "MKNOD",         "container:db", "/a:/b",
        "v:/b/.", "NAME",    "label:disable", "SYS_PTRACE"};
    if (json_is(donor, JSON_OBJECT) && json_first(donor) && !roll(state, 3)) {
        const Json *graft = child_at(donor, roll(state, json_count(donor)));
        json_set(node, graft->key, json_clone(arena, graft));
    } else if (json_first(node)) {
        Json *child = child_at(node, roll(state, json_count(node)));
        char *key = arena_copy(arena, child->key ? child->key : "");
        if (*key && !roll(state, 4)) {
            *key = (char)(isupper((unsigned char)*key) ? tolower(*key) : toupper(*key));
            child->key = key;
        }
        mutate(arena, state, child, json_get(donor, key));
    } else if (node->type == JSON_STRING) {
        node->text = texts[roll(state, COUNT(texts))];
    } else if (node->type == JSON_NUMBER) {
        node->text = roll(state, 2) ? "0" : "40";
    } else if (node->type == JSON_BOOL) {
        node->truth = !node->truth;
    } else if (node->type == JSON_ARRAY) {
        json_push(node, json_new_string(arena, texts[roll(state, COUNT(texts))]));
    }
}

START_TEST(what_is_forwarded_is_allowed_and_unchanged_when_judged_again) {
    Sample *samples = arena_alloc(test_arena, SAMPLES_MAX * sizeof *samples);
    size_t count = load_samples(samples), allowed = 0;
    const Policy policies[] = {{.references = 0}, generous_policy(test_arena), limited_policy()};
    uint64_t state = 1;
    for (int round = 0; round < MUTANTS; round++) {
        SCOPED(arena_deinit) Arena arena = {0};
        const Sample *sample = &samples[roll(&state, count)];
        Json *body = json_clone(&arena, sample->body);
        for (size_t changes = 1 + roll(&state, 6); changes--;)
            mutate(&arena, &state, body, samples[roll(&state, count)].body);
        const char *problem = NULL, *sent = json_encode(&arena, body);
        const Trial *trial =
            trial_run(&arena, sample->place, sample->kind, &policies[roll(&state, COUNT(policies))],
                      json_parse(&arena, bytes_of(sent), &problem));
        allowed += trial->allowed;
        problem = trial->allowed ? trial_instability(trial, sample->place) : NULL;
        if (problem)
            ck_abort_msg("round %d: %.1500s", round, problem);
    }
    ck_assert_uint_gt(allowed, MUTANTS / 10);
    ck_assert_uint_lt(allowed, MUTANTS - MUTANTS / 10);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, nothing_that_a_real_client_sent_is_refused);
    tcase_add_test(tests, what_is_forwarded_is_allowed_and_unchanged_when_judged_again);
}
