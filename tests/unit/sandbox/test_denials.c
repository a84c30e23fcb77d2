#include "common/base/path.h"
#include "common/system/files.h"
#include "gateway/agents/agents.h"
#include "tests/unit/sandbox/sample.h"

#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define RULE(rule) "{\"permissions\": {\"deny\": [\"Bash(rm *)\", \"" rule "\"]}}"
#define FILESYSTEM(members) "{\"sandbox\": {\"filesystem\": {" members "}}}"
#define DENY_READ(path) FILESYSTEM("\"denyRead\": [\"" path "\"]")

static const struct {
    const char *settings, *hidden, *shown;
} read_cases[] = {
    {RULE("Read(.env)"), ROOT "/.env", ROOT "/.envrc"},
    {RULE("Read(./.env)"), ROOT "/a/b/.env", HOME "/.env"},
    {RULE("Read(secrets/**)"), ROOT "/a/secrets", ROOT "/a"},
    {RULE("Read(secrets/)"), ROOT "/a/secrets/key", ROOT "/secrets2"},
    {RULE("Read(*.pem)"), ROOT "/a/.b.pem", ROOT "/a/pem"},
    {RULE("Read(config/*.key)"), ROOT "/config/a.key", ROOT "/config/a/b.key"},
    {RULE("Read(a/**/b)"), ROOT "/a/b/c", ROOT "/b"},
    {RULE("Read(/top)"), ROOT "/top", ROOT "/a/top"},
    {RULE("Read(//nowhere/else)"), "/nowhere/else/x", ROOT "/nowhere/else"},
    {RULE("Read(~/.ssh/**)"), HOME "/.ssh", ROOT "/.ssh"},
    {RULE("Read(../other)"), HOME "/other", ROOT "/other"},
    {RULE("Read(pages/[id])"), ROOT "/pages/[id]", ROOT "/pages/x"},
    {RULE(" read( .env ) "), ROOT "/.env", ROOT},
    {DENY_READ("/nowhere/else"), "/nowhere/else", ROOT "/nowhere/else"},
    {DENY_READ("./keys"), ROOT "/keys/a", ROOT "/a/keys"},
    {DENY_READ("~/*/**/*.key"), ROOT "/a.key", HOME "/a.key"},
    {FILESYSTEM("\"denyRead\": [\"~/\"], \"allowRead\": [\".\"]"), HOME "/.ssh", ROOT "/src"},
    {FILESYSTEM("\"denyRead\": [\"~\", \"**/.env\"], \"allowRead\": [\".\"]"), ROOT "/.env", ROOT},
    {FILESYSTEM("\"denyRead\": [\"a\"], \"allowRead\": [\"a\", \"a/b\"]"), ROOT "/a", ROOT "/a/b"},
    {"{\"sandbox\": {\"credentials\": {\"files\": [{\"path\": \"t\", \"mode\": \"mask\"}]}}}",
     ROOT "/t", ROOT "/u"},
    {"\xEF\xBB\xBF\r\n" RULE("Read(.env)") "\r\n\r\n", ROOT "/.env", ROOT},
};

START_TEST(read_denials_take_the_wider_meaning) {
    Settings settings = sample_settings(ROOT, read_cases[_i].settings);
    Denials denials = sample_denials(&settings);
    ck_assert(denials_hide(&denials, read_cases[_i].hidden));
    ck_assert(!denials_hide(&denials, read_cases[_i].shown));
    ck_assert(!denials_protect(&denials, read_cases[_i].hidden));
}

START_TEST(write_denials_protect_without_hiding) {
    Settings settings =
        sample_settings(ROOT, "{\"permissions\": {\"deny\": [\"Edit(*.lock)\", \"Edit\"]},"
                              "\"sandbox\": {\"filesystem\": {\"denyWrite\": [\"./ci\"]}}}");
    Denials denials = sample_denials(&settings);
    ck_assert(denials_protect(&denials, ROOT "/a/b.lock"));
    ck_assert(denials_protect(&denials, ROOT "/ci/run"));
    ck_assert(!denials_protect(&denials, ROOT "/src"));
    ck_assert(!denials_hide(&denials, ROOT "/ci"));
}

START_TEST(user_settings_start_from_their_own_folder) {
    Settings settings = sample_settings(
        HOME "/.claude", "{\"permissions\": {\"deny\": [\"Read(/a)\", \"Read(b)\"]}}");
    Denials denials = sample_denials(&settings);
    ck_assert(denials_hide(&denials, HOME "/.claude/a") && !denials_hide(&denials, ROOT "/a"));
    ck_assert(denials_hide(&denials, ROOT "/b"));
}

START_TEST(a_walk_can_skip_what_no_pattern_reaches) {
    Settings settings = sample_settings(ROOT, RULE("Read(a/*/key)"));
    const Denial *list = sample_denials(&settings).read;
    ck_assert(denials_hide_below(&(Denials){.read = (Denial *)list}, ROOT) &&
              denials_hide_below(&(Denials){.read = (Denial *)list}, ROOT "/a/x"));
    ck_assert(!denials_hide_below(&(Denials){.read = (Denial *)list}, ROOT "/b") &&
              !denials_hide_below(&(Denials){.read = (Denial *)list}, ROOT "/a/x/y"));
}

static const char *scratch(const char *name) {
    return path_join(test_arena, getenv("SCRATCH"), name);
}

static void put(const char *name, Bytes content) {
    ck_assert_int_eq(file_replace(AT_FDCWD, scratch(name), content, 0444), 0);
}

static void make_scratch(void) {
    char pattern[] = "/tmp/denials-XXXXXX", resolved[PATH_MAX];
    ck_assert(mkdtemp(pattern) && realpath(pattern, resolved));
    setenv("SCRATCH", resolved, 1);
    setenv("CONTAINER_GATEWAY_MANAGED_SETTINGS", scratch("managed"), 1);
    unsetenv("CLAUDE_CONFIG_DIR");
    Strings folders = strings_split(
        test_arena, "home home/.claude app app/.claude managed managed/managed-settings.d", ' ');
    for (size_t i = 0; i < folders.count; i++)
        ck_assert_int_eq(mkdir(scratch(folders.items[i]), 0700), 0);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk) {
    (void)status;
    (void)type;
    (void)walk;
    return remove(path);
}

/* Loads what the test has written, and removes it. */
static const char *load(Denials *denials) {
    const char *problem = NULL;
    Denials *loaded = NULL;
    problem = agents_read_denials(test_arena, scratch("home"), scratch("app"), &loaded);
    *denials = loaded ? *loaded : (Denials){0};
    ck_assert_int_eq(nftw(scratch(""), remove_entry, 8, FTW_DEPTH | FTW_PHYS), 0);
    return problem;
}

#define LOCK(value) "\"allowManagedReadPathsOnly\": " value

/* Where the lock is set, to what, and whether the project's allowRead still counts. */
static const struct {
    const char *file, *settings;
    bool reopened;
} lock_cases[] = {
    {"managed/managed-settings.d/10.json", FILESYSTEM(LOCK("true")), false},
    {"managed/managed-settings.d/10.json", FILESYSTEM(LOCK("false")), true},
    {"home/.claude/settings.json", FILESYSTEM(LOCK("true")), true},
};

START_TEST(an_administrator_can_keep_allow_read_to_managed_files) {
    make_scratch();
    put("managed/managed-settings.json",
        bytes_of(FILESYSTEM("\"denyRead\": [\"./keys\"], \"allowRead\": [\"./keys/public\"]")));
    put("app/.claude/settings.json", bytes_of(FILESYSTEM("\"allowRead\": [\"./keys/private\"]")));
    put(lock_cases[_i].file, bytes_of(lock_cases[_i].settings));
    Denials denials;
    ck_assert_pstr_eq(load(&denials), NULL);
    ck_assert(denials_hide(&denials, scratch("app/keys/private")) != lock_cases[_i].reopened);
    ck_assert(!denials_hide(&denials, scratch("app/keys/public")));
}

START_TEST(a_garbled_lock_is_an_error) {
    make_scratch();
    put("managed/managed-settings.json", bytes_of(FILESYSTEM(LOCK("\"true\""))));
    ck_assert_ptr_nonnull(strstr(load(&(Denials){0}), "must be true or false"));
}

START_TEST(all_files_add_up_and_placeholders_are_empty) {
    make_scratch();
    put("home/.claude/settings.json", bytes_of(RULE("Read(user)")));
    put("app/shared.json", bytes_of(RULE("Read(link)")));
    put("app/.claude/settings.local.json", bytes_of(""));
    put("managed/managed-settings.json", bytes_of(RULE("Read(managed)")));
    put("managed/managed-settings.d/10.json", bytes_of(RULE("Read(drop-in)")));
    ck_assert_int_eq(symlink("../shared.json", scratch("app/.claude/settings.json")), 0);
    ck_assert_int_eq(symlink("shared.json", scratch("app/link")), 0);
    Denials denials;
    ck_assert_pstr_eq(load(&denials), NULL);
    ck_assert(denials_hide(&denials, scratch("app/user")));
    ck_assert(denials_hide(&denials, scratch("app/managed")));
    ck_assert(denials_hide(&denials, scratch("app/drop-in")));
    ck_assert(denials_hide(&denials, scratch("app/shared.json")));
    ck_assert(denials_protect(&denials, scratch("app/shared.json")));
    ck_assert(!denials_hide(&denials, scratch("app/src")));
}

START_TEST(a_planted_link_lifts_no_denial) {
    make_scratch();
    put("app/.claude/settings.json",
        bytes_of(FILESYSTEM("\"denyRead\": [\"keys\"], \"allowRead\": [\"docs\"]")));
    ck_assert_int_eq(mkdir(scratch("app/keys"), 0700), 0);
    put("app/keys/id", bytes_of(""));
    ck_assert_int_eq(symlink("keys/id", scratch("app/docs")), 0);
    Denials denials;
    ck_assert_pstr_eq(load(&denials), NULL);
    ck_assert(denials_hide(&denials, scratch("app/keys/id")));
}

static const struct {
    const char *content, *cause;
} broken_cases[] = {
    {"{\n\"permissions\": {},\n}", "line 3"},
    {"[]", "not a JSON object"},
    {"{\"sandbox\": {}, \"sandbox\": {}}", "duplicate key \"sandbox\""},
    {"{\"permissions\": {\"deny\": \"Read(.env)\"}}", "deny must be a list"},
    {FILESYSTEM("\"denyWrite\": [1]"), "each entry of denyWrite must be a string"},
    {RULE("Read(.env"), "lacks its \")\""},
};

START_TEST(a_broken_file_fails_with_its_name_and_the_cause) {
    make_scratch();
    put("app/.claude/settings.json", bytes_of(broken_cases[_i].content));
    Denials denials;
    const char *problem = load(&denials);
    ck_assert_msg(problem && strstr(problem, broken_cases[_i].cause), "%s", problem);
    ck_assert(strstr(problem, "app/.claude/settings.json"));
}

START_TEST(the_size_limit_is_exact) {
    make_scratch();
    size_t size = (size_t)SETTINGS_SIZE_MAX + (size_t)_i;
    put("app/.claude/settings.json",
        (Bytes){memset(arena_alloc(test_arena, size), ' ', size), size});
    Denials denials;
    const char *problem = load(&denials);
    ck_assert(_i ? problem && strstr(problem, "larger than 2 MiB") : !problem);
}

START_TEST(one_agent_does_not_reopen_what_another_denies) {
    Denials strict = {0}, lenient = {0};
    denials_add_literal(test_arena, &strict.read, ROOT "/a");
    denials_add_literal(test_arena, &strict.write, ROOT "/b");
    denials_add_literal(test_arena, &lenient.read, ROOT);
    denials_add_literal(test_arena, &lenient.reopened, ROOT "/a/key");
    ck_assert(!denials_hide(&lenient, ROOT "/a/key") && !denials_protect(&lenient, ROOT "/b"));
    lenient.next = &strict;
    ck_assert(denials_hide(&lenient, ROOT "/a/key") && denials_protect(&lenient, ROOT "/b"));
}

void add_tests(TCase *tests) {
    tcase_add_test(tests, one_agent_does_not_reopen_what_another_denies);
    tcase_add_loop_test(tests, an_administrator_can_keep_allow_read_to_managed_files, 0,
                        COUNT(lock_cases));
    tcase_add_test(tests, a_garbled_lock_is_an_error);
    tcase_add_loop_test(tests, read_denials_take_the_wider_meaning, 0, COUNT(read_cases));
    tcase_add_test(tests, write_denials_protect_without_hiding);
    tcase_add_test(tests, user_settings_start_from_their_own_folder);
    tcase_add_test(tests, a_walk_can_skip_what_no_pattern_reaches);
    tcase_add_test(tests, all_files_add_up_and_placeholders_are_empty);
    tcase_add_test(tests, a_planted_link_lifts_no_denial);
    tcase_add_loop_test(tests, a_broken_file_fails_with_its_name_and_the_cause, 0,
                        COUNT(broken_cases));
    tcase_add_loop_test(tests, the_size_limit_is_exact, 0, 2);
}
