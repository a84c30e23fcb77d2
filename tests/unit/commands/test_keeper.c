#include "common/io/task.h"
#include "common/system/confine.h"
#include "gateway/state/keeper.h"
#include "tests/unit/commands/scratch.h"

#include <errno.h>
#include <sys/wait.h>

enum {
    NO_LANDLOCK = 77
};

#define EXPECT(condition)                                                                          \
    ((condition) ? (void)0 : ((void)fprintf(stderr, "failed: %s\n", #condition), _exit(1)))

static int open_directory(const char *name) {
    return open(scratch_directory(name), O_RDONLY | O_DIRECTORY);
}

/* In a process of its own, as confinement cannot be undone. */
static _Noreturn void work_confined(void *data) {
    (void)data;
    int first = open_directory("first"), added = open_directory("added/sub");
    int outside = open_directory("outside");
    Keeper *keeper = keeper_start(&(KeeperSetup){0});
    Confinement confinement = {0};
    strings_add(test_arena, &confinement.writable, in_scratch("first"));
    if (!confine(&confinement))
        _exit(NO_LANDLOCK);
    EXPECT(mkdirat(first, "direct", 0700) == 0);
    EXPECT(mkdirat(added, "direct", 0700) < 0 && errno == EACCES);
    EXPECT(openat(outside, "kept", O_WRONLY) < 0 && errno == EACCES);
    EXPECT(keeper_make_directory(keeper, added, "early", 0700) == -EACCES);

    strings_add(test_arena, &confinement.writable, in_scratch("added"));
    keeper_set_roots(keeper, &confinement.writable);
    EXPECT(keeper_make_directory(keeper, added, "folder", 0700) == 0);
    EXPECT(keeper_remove(keeper, added, "folder", AT_REMOVEDIR) == 0);
    EXPECT(keeper_make_file(keeper, added, "file", "{}\n", 0644) == 0);
    EXPECT(keeper_make_file(keeper, added, "file", "other", 0644) == -EEXIST);
    EXPECT(keeper_remove(keeper, outside, "kept", 0) == -EACCES);
    EXPECT(keeper_remove(keeper, added, "../../outside/kept", 0) == -EINVAL);
    keeper_stop(keeper);
    _exit(0);
}

START_TEST(only_the_keeper_writes_a_root_added_later) {
    scratch_write("outside/kept", "mine");
    pid_t child = fork();
    if (child == 0)
        _exit(task_run(work_confined, NULL));
    int status = 0;
    ck_assert(waitpid(child, &status, 0) == child && WIFEXITED(status));
    if (WEXITSTATUS(status) == NO_LANDLOCK) {
        puts("skipped: this kernel has no Landlock");
        return;
    }
    ck_assert_int_eq(WEXITSTATUS(status), 0);
    ck_assert_pstr_eq(scratch_read("added/sub/file"), "{}\n");
    ck_assert_pstr_eq(scratch_read("outside/kept"), "mine");
}
END_TEST

static void note_run(void *ran) {
    *(bool *)ran = true;
}

static void call_beside_another_task(void *keeper) {
    bool ran = false;
    /* The first answer may be there before the caller has to wait for it. */
    ck_assert(!keeper_service_runs(keeper, ENGINE_PODMAN));
    ck_assert_int_eq(task_start(note_run, &ran), 0);
    ck_assert_int_eq(keeper_start_service(keeper, ENGINE_PODMAN), -ENOENT);
    ck_assert(ran);
}

START_TEST(other_tasks_run_while_a_call_waits) {
    static Keeper *keeper;
    keeper = keeper_start(&(KeeperSetup){0});
    ck_assert_int_eq(task_run(call_beside_another_task, keeper), 0);
    keeper_stop(keeper);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_checked_fixture(tests, scratch_make, scratch_remove);
    tcase_add_test(tests, only_the_keeper_writes_a_root_added_later);
    tcase_add_test(tests, other_tasks_run_while_a_call_waits);
}
