/* The parts that look at real files: the scan, the watch and git's exclude file. */
#include "common/base/path.h"
#include "common/system/files.h"
#include "common/system/resolve.h"
#include "gateway/agents/agents.h"
#include "gateway/mounts/beneath.h"
#include "gateway/mounts/exclude.h"
#include "gateway/mounts/scan.h"
#include "gateway/mounts/watch.h"
#include "tests/unit/unit.h"

#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *root;

static void make_root(void) {
    char pattern[] = "/tmp/binds-XXXXXX";
    ck_assert_ptr_nonnull(mkdtemp(pattern));
    root = resolve_links(test_arena, pattern);
    ck_assert_int_eq(chdir(root), 0);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static void remove_root(void) {
    nftw(root, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

static const char *at(const char *name) {
    return path_join(test_arena, root, name);
}

static void put(const char *name, const char *content) {
    for (const char *slash = name; (slash = strchr(slash + 1, '/'));)
        mkdir(arena_slice(test_arena, name, (size_t)(slash - name)), 0755);
    SCOPED(file_close) int fd = open(name, O_WRONLY | O_CREAT | O_APPEND, 0644);
    ck_assert_int_eq(file_write_all(fd, bytes_of(content)), 0);
}

static const char *content_of(const char *name) {
    Bytes content;
    ck_assert_int_eq(file_read(test_arena, AT_FDCWD, name, 0, 4096, &content), 0);
    return content.data;
}

START_TEST(follows_no_link) {
    put("a/b/file", "");
    ck_assert_int_eq(symlink("a", "link"), 0);
    ck_assert_int_eq(beneath_shape(at("a/b")), SHAPE_DIRECTORY);
    ck_assert_int_eq(beneath_shape(at("a/b/file")), SHAPE_FILE);
    ck_assert_int_eq(beneath_shape(at("a/b/file/x")), SHAPE_ABSENT);
    ck_assert_int_eq(beneath_shape(at("link")), SHAPE_LINK);
    ck_assert_int_eq(beneath_shape(at("link/b/file")), SHAPE_LINK);
    ck_assert_int_lt(beneath_open_file(at("link/b/file"), O_RDONLY), 0);
}

static int compare_texts(const void *left, const void *right) {
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

static const char *scanned(Scanner *scanner, const Policy *policy) {
    Gateway gateway = {.project = {.root = root},
                       .home = at("home"),
                       .run_directory = "/nowhere",
                       .read_denials = agents_read_denials};
    Judge judge = {.arena = test_arena, .policy = policy, .project = &gateway.project};
    Sensitive sensitive;
    SensitivePath *entry = NULL;
    ck_assert(sensitive_load(&judge, &gateway, &sensitive));
    task_sleep(30); /* so that the scan trusts the change times, and keeps what it reads */
    ck_assert_int_eq(scanner_scan(scanner, test_arena, &sensitive, root, &entry), 0);
    Strings names = {0};
    for (; entry; entry = entry->next)
        strings_add(test_arena, &names, path_under(entry->path, root));
    if (names.count)
        qsort(names.items, names.count, sizeof *names.items, compare_texts);
    return strings_join(test_arena, &names, " ");
}

static void scan_through_changes(void *data) {
    for (int i = 0; i < *(const int *)data; i++)
        put(arena_format(test_arena, "0/%d/file", i), "");
    const char *const files[] = {"a/.git/config",
                                 "a/b/.git/config",
                                 "a/b/.mcp.json",
                                 "a/b/c/.mcp.json",
                                 "node_modules/.git",
                                 "a/b/c/d/.env",
                                 "x/y/.apache-magpie-local/run"};
    for (size_t i = 0; i < COUNT(files); i++)
        put(files[i], "");
    Scanner *scanner = scanner_new();
    Policy policy = {0};
    for (int round = 0; round < 2; round++)
        ck_assert_str_eq(scanned(scanner, &policy),
                         "a/.git a/b/.mcp.json x/y/.apache-magpie-local");
    strings_add(test_arena, &policy.hidden_paths, ".env");
    strings_add(test_arena, &policy.writable_paths, ".git");
    ck_assert_int_eq(rename("x", "node_modules/x"), 0);
    ck_assert_int_eq(rename("node_modules/x/y/.apache-magpie-local", "node_modules/x/y/z"), 0);
    ck_assert_str_eq(scanned(scanner, &policy), "a/b/.mcp.json a/b/c/d/.env");
    put("node_modules/x/y/z/.env", "");
    ck_assert_str_eq(scanned(scanner, &policy),
                     "a/b/.mcp.json a/b/c/d/.env node_modules/x/y/z/.env");
    /* Another directory of the same name, with the same names below it. */
    ck_assert_int_eq(rename("node_modules/x", "old"), 0);
    put("node_modules/x/y/z/w/.env", "");
    ck_assert_int_eq(rename("a/b/c", "a/c"), 0);
    ck_assert_str_eq(
        scanned(scanner, &policy),
        "a/b/.mcp.json a/c/.mcp.json a/c/d/.env node_modules/x/y/z/w/.env old/y/z/.env");
    put("old/y/.env", "");
    put("a/c/d/e/.env", "");
    ck_assert_str_eq(scanned(scanner, &policy),
                     "a/b/.mcp.json a/c/.mcp.json a/c/d/.env a/c/d/e/.env "
                     "node_modules/x/y/z/w/.env old/y/.env old/y/z/.env");
    scanner_free(scanner);
}

START_TEST(scans_as_deep_as_the_sandbox_and_sees_changes) {
    int idle_directories = _i * 300; /* after so many, the scan relies on notices */
    ck_assert_int_eq(task_run(scan_through_changes, &idle_directories), 0);
}

static void ignore(void *data) {
    (void)data;
}

/* The loop never runs here: the tripwire must go without it. */
START_TEST(pulls_the_tripwire_off_the_loop) {
    static Watcher *watcher;
    put("a/b/file", "");
    put("tripwire", "");
    ck_assert_int_eq(watcher_open(ignore, NULL, &watcher), 0);
    Watch *watch = watch_new(watcher);
    ck_assert_int_eq(watch_add(watch, at("a/b"), root), 0);
    watch_set_tripwire(watch, at("tripwire"));
    put("a/neighbour", "");
    put("a/b/inside", "");
    ck_assert_ptr_null(watch_touched(watch, NULL, NULL));
    ck_assert_int_eq(access("tripwire", F_OK), 0);
    ck_assert_int_eq(rename("a", "moved") | rename("moved", "a"), 0);
    while (access("tripwire", F_OK) == 0)
        usleep(1000);
    ck_assert_str_eq(watch_touched(watch, at("a/b"), root), at("a"));
    ck_assert_ptr_null(watch_touched(watch, at("a/b"), at("a")));
    watch_free(watch);
    watcher_stop(watcher);
}

START_TEST(restores_the_exclude_file) {
    put(".git/HEAD", "");
    put(".git/info/exclude", "no final newline");
    exclude_add(at("app"), at("app/.mcp.json"));
    exclude_add(at("app"), at("app/a b*"));
    ck_assert_ptr_nonnull(strstr(content_of(".git/info/exclude"), "\n/app/a\\ b\\*\n"));
    exclude_remove(at("app"), at("app/.mcp.json"));
    exclude_remove(at("app"), at("app/a b*"));
    ck_assert_str_eq(content_of(".git/info/exclude"), "no final newline");
    exclude_add(root, at("x"));
    put(".git/info/exclude", "the user's\n");
    exclude_remove(root, at("x"));
    ck_assert_str_eq(content_of(".git/info/exclude"), "no final newline\nthe user's\n");
}

START_TEST(follows_only_a_worktree_that_its_repository_knows) {
    const char *top = NULL;
    put("tree/.git", "gitdir: ../main/.git/worktrees/tree\n");
    ck_assert_ptr_null(exclude_locate(test_arena, at("tree"), &top));
    put("main/.git/worktrees/tree/gitdir", arena_format(test_arena, "%s\n", at("tree/.git")));
    ck_assert_str_eq(exclude_locate(test_arena, at("tree"), &top), at("main/.git"));
    ck_assert_str_eq(top, at("tree"));
}

void add_tests(TCase *tests) {
    tcase_add_checked_fixture(tests, make_root, remove_root);
    tcase_add_test(tests, follows_no_link);
    tcase_add_loop_test(tests, scans_as_deep_as_the_sandbox_and_sees_changes, 0, 2);
    tcase_add_test(tests, pulls_the_tripwire_off_the_loop);
    tcase_add_test(tests, restores_the_exclude_file);
    tcase_add_test(tests, follows_only_a_worktree_that_its_repository_knows);
}
