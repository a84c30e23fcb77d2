#include "policy/mounts/label.h"
#include "tests/unit/unit.h"

#include <string.h>

static const Project project = {.root = "/work/app"};
static const EngineTraits engine = {.kind = ENGINE_DOCKER, .version_text = "20.10.24"};
static BindRoot roots[] = {{"/data", false}, {"/models", true}, {"/work", false}};

typedef struct {
    Policy policy;
    Judge judge;
    Plan plan;
    SensitivePath *paths, **end;
} Scene;

static void set_up(Scene *scene, size_t root_count) {
    *scene = (Scene){.policy = {.extra_roots = roots, .extra_root_count = root_count}};
    scene->judge = (Judge){test_arena, &scene->policy, &project, &engine};
    scene->end = &scene->paths;
}

static Mount *add_bind(Scene *scene, const char *path, const char *target) {
    Mount bind = {.source = path, .path = path, .target = target, .directory = true};
    ck_assert(plan_judge_source(&scene->judge, &bind, PROTECT_NONE, true));
    return plan_add(test_arena, &scene->plan, &bind);
}

static void add_other(Scene *scene, Role role, const char *target) {
    plan_add(test_arena, &scene->plan, &(Mount){.role = role, .target = target, .directory = true});
}

static void add_sensitive(Scene *scene, const char *name, Protection protection, Shape shape,
                          bool required) {
    SensitivePath *entry = *scene->end = arena_alloc(test_arena, sizeof *entry);
    *entry = (SensitivePath){arena_format(test_arena, "/work/app/%s", name), protection, shape,
                             required};
    scene->end = &entry->next;
}

/* What the gateway added, as "guard:/src/.git/ mask:/src/.env", or the refusal's rule. */
static const char *guarded(Scene *scene, bool pinned) {
    static const char *const names[] = {
        [ROLE_PARENT] = "parent", [ROLE_GUARD] = "guard", [ROLE_MASK] = "mask",
        [ROLE_POINT] = "point",   [ROLE_COVER] = "cover", [ROLE_ABSENT] = "absent"};
    if (!plan_add_guards(&scene->judge, &scene->plan, scene->paths, pinned))
        return scene->judge.verdict.rule ? rule_name(scene->judge.verdict.rule) : "failed";
    Strings words = {0};
    const Mount *mount;
    LIST_EACH(mount, scene->plan.first)
        if (!mount_is_asked(mount))
            strings_add(test_arena, &words,
                        arena_format(test_arena, "%s:%s%s", names[mount->role], mount->target,
                                     mount->directory ? "/" : ""));
    return strings_join(test_arena, &words, " ");
}

static void furnish(Scene *scene) {
    add_sensitive(scene, ".claude", PROTECT_READ_ONLY, SHAPE_DIRECTORY, true);
    add_sensitive(scene, ".claude/key", PROTECT_HIDDEN, SHAPE_FILE, false);
    add_sensitive(scene, ".claude/settings.json", PROTECT_READ_ONLY, SHAPE_ABSENT, true);
    add_sensitive(scene, ".env", PROTECT_HIDDEN, SHAPE_ABSENT, false);
    add_sensitive(scene, ".mcp.json", PROTECT_READ_ONLY, SHAPE_ABSENT, true);
    add_sensitive(scene, "a/b/.git", PROTECT_READ_ONLY, SHAPE_FILE, false);
    add_sensitive(scene, "a/secrets", PROTECT_HIDDEN, SHAPE_DIRECTORY, false);
    add_sensitive(scene, "a/secrets/key", PROTECT_HIDDEN, SHAPE_FILE, false);
}

static const struct {
    const char *path;
    size_t root_count;
    Protection protection;
    bool pinned, read_only;
    const char *root;
    Rule rule;
} sources[] = {
    {"/work/app", .root = "/work/app"},
    {"/work/app/sub", .pinned = true, .root = "/work/app"},
    {"/work/app/sub", .rule = RULE_UNPINNED_BIND},
    {"/work/app2", .pinned = true, .rule = RULE_BIND_MOUNT},
    {"/work", 2, .pinned = true, .rule = RULE_BIND_MOUNT},
    {"/work/app", 3, .pinned = true, .root = "/work"},
    {"/work/app", 3, .rule = RULE_UNPINNED_BIND},
    {"/models/x", 2, .pinned = true, .read_only = true, .root = "/models"},
    {"/work/app/.git", 0, PROTECT_READ_ONLY, true, true, "/work/app"},
    {"/work/app/.env", 0, PROTECT_HIDDEN, true, .rule = RULE_HIDDEN_PATH},
};

START_TEST(judges_sources) {
    Scene scene;
    set_up(&scene, sources[_i].root_count);
    Mount bind = {.source = sources[_i].path, .path = sources[_i].path};
    bool allowed =
        plan_judge_source(&scene.judge, &bind, sources[_i].protection, sources[_i].pinned);
    ck_assert_int_eq(scene.judge.verdict.rule, sources[_i].rule);
    ck_assert(allowed == !sources[_i].rule);
    if (allowed) {
        ck_assert_str_eq(bind.root, sources[_i].root);
        ck_assert(bind.read_only == sources[_i].read_only);
    }
}

START_TEST(guards_a_writable_bind) {
    Scene scene;
    set_up(&scene, 0);
    add_bind(&scene, "/work/app", "/s");
    furnish(&scene);
    ck_assert_str_eq(guarded(&scene, true),
                     "guard:/s/.claude/ mask:/s/.claude/key absent:/s/.env guard:/s/.mcp.json "
                     "parent:/s/a/ parent:/s/a/b/ guard:/s/a/b/.git mask:/s/a/secrets/");
}

START_TEST(only_masks_in_a_read_only_bind) {
    Scene scene;
    set_up(&scene, 0);
    add_bind(&scene, "/work/app", "/s")->read_only = true;
    furnish(&scene);
    ck_assert_str_eq(guarded(&scene, true),
                     "mask:/s/.claude/key absent:/s/.env mask:/s/a/secrets/");
}

START_TEST(masks_where_it_cannot_pin) {
    Scene scene;
    set_up(&scene, 0);
    add_bind(&scene, "/work/app", "/s");
    furnish(&scene);
    ck_assert_str_eq(guarded(&scene, false), "mask:/s/.claude/ absent:/s/.env mask:/s/.mcp.json "
                                             "mask:/s/a/b/.git mask:/s/a/secrets/");
}

START_TEST(lets_the_clients_mounts_cover) {
    Scene scene;
    set_up(&scene, 0);
    add_bind(&scene, "/work/app", "/s");
    add_other(&scene, ROLE_TMPFS, "/s/a/b");
    add_other(&scene, ROLE_VOLUME, "/s/node_modules");
    add_sensitive(&scene, "a/b/.git", PROTECT_READ_ONLY, SHAPE_FILE, false);
    ck_assert_str_eq(guarded(&scene, true), "parent:/s/a/ cover:/s/a/b/ point:/s/node_modules/");
    ck_assert_str_eq(plan_tmpfs_cover(&scene.plan)->path, "/work/app/a/b");
}

START_TEST(guards_a_bind_inside_a_bind) {
    Scene scene;
    set_up(&scene, 0);
    add_bind(&scene, "/work/app", "/s");
    add_bind(&scene, "/work/app/a", "/s/a");
    add_sensitive(&scene, "a/.git", PROTECT_READ_ONLY, SHAPE_DIRECTORY, false);
    ck_assert_str_eq(guarded(&scene, true), "cover:/s/a/ guard:/s/a/.git/");
}

static const struct {
    const char *target, *volume;
    Shape shape;
    const char *outcome;
} hazards[] = {
    {"/s", "/v", SHAPE_LINK, "protected-path"},
    {"/v/s", "/v", SHAPE_DIRECTORY, "protected-path"},
    {"/dev/shm/s", "/v", SHAPE_DIRECTORY, "protected-path"},
    {"/s", "/s", SHAPE_DIRECTORY, "failed"},
    {"/s", PRIVATE_TARGET "/hold", SHAPE_DIRECTORY, "bind-mount"},
    {"/s", "/v", SHAPE_DIRECTORY, "guard:/s/.git/"},
};

START_TEST(refuses_what_could_undo_a_guard) {
    Scene scene;
    set_up(&scene, 0);
    add_bind(&scene, "/work/app", hazards[_i].target);
    add_other(&scene, ROLE_VOLUME, hazards[_i].volume);
    add_sensitive(&scene, ".git", PROTECT_READ_ONLY, hazards[_i].shape, true);
    ck_assert_str_eq(guarded(&scene, true), hazards[_i].outcome);
}

START_TEST(limits_the_mounts) {
    Scene scene;
    set_up(&scene, 0);
    add_bind(&scene, "/work/app", "/s");
    for (int i = 1; i < PLAN_MOUNTS_MAX + _i; i++)
        add_sensitive(&scene, arena_format(test_arena, "%d.pem", i), PROTECT_HIDDEN, SHAPE_FILE,
                      false);
    ck_assert_int_eq(text_equals(guarded(&scene, true), "bind-mount"), _i);
}

START_TEST(probes_what_is_mounted_before_a_guarded_bind) {
    Scene scene;
    set_up(&scene, 0);
    add_bind(&scene, "/work/app", "/usr/app");
    add_other(&scene, ROLE_VOLUME, "/v");
    add_other(&scene, ROLE_VOLUME, "/much/too/deep");
    add_sensitive(&scene, ".git", PROTECT_READ_ONLY, SHAPE_DIRECTORY, true);
    guarded(&scene, true);
    Strings paths = plan_paths_to_probe(test_arena, &scene.plan);
    ck_assert_str_eq(strings_join(test_arena, &paths, " "), "/usr /usr/app /v /dev /dev/shm");
}

START_TEST(compares_a_container_with_todays_needs) {
    static const struct {
        const char *name;
        Protection protection;
        Rule rule;
    } needs[] = {{"a/b/.git", PROTECT_READ_ONLY},
                 {".claude/x", PROTECT_READ_ONLY},
                 {"a/secrets/x", PROTECT_HIDDEN},
                 {"a/b/.git", PROTECT_HIDDEN, RULE_HIDDEN_PATH},
                 {"a/new", PROTECT_READ_ONLY, RULE_PROTECTED_PATH}};
    Scene made, today;
    set_up(&made, 0);
    add_bind(&made, "/work/app", "/s");
    furnish(&made);
    guarded(&made, true);
    for (size_t i = 0; i < COUNT(needs); i++) {
        set_up(&today, 0);
        add_bind(&today, "/work/app", "/s");
        add_sensitive(&today, needs[i].name, needs[i].protection, SHAPE_FILE, false);
        guarded(&today, true);
        ck_assert(plan_suffices(&today.judge, &made.plan, &today.plan, ROLE_GUARD) ==
                  !needs[i].rule);
        ck_assert_int_eq(today.judge.verdict.rule, needs[i].rule);
    }
}

/* Containers outlive releases, so this text must always decode. */
#define FIRST_LABEL(guard_path)                                                                    \
    "{\"version\":1,\"hold\":\"0123456789abcdef01234567\",\"mounts\":[{\"role\":\"bind\","         \
    "\"target\":\"/s\",\"path\":\"/p\",\"root\":\"/p\",\"source\":\"/p/.\",\"field\":\"Binds\","   \
    "\"relabel\":\"z\",\"asked\":\"/p/.:/s:z\",\"directory\":true,\"guarded\":true},{\"role\":"    \
    "\"guard\",\"target\":\"/s/.git\",\"path\":\"" guard_path "\",\"read-only\":true}]}"

START_TEST(reads_the_first_label_format) {
    Plan plan;
    ck_assert(label_decode(test_arena, FIRST_LABEL("/p/.git"), &plan));
    ck_assert_str_eq(label_encode(test_arena, &plan), FIRST_LABEL("/p/.git"));
    ck_assert_str_eq(plan.last->root, "/p");
    const char *const forged[] = {FIRST_LABEL("/etc/.git"),
                                  FIRST_LABEL("/p/../.git"),
                                  "{\"version\":2}",
                                  "{\"version\":1,\"hold\":\"../../../../../../../../\"}",
                                  "[]",
                                  "{"};
    for (size_t i = 0; i < COUNT(forged); i++)
        ck_assert_msg(!label_decode(test_arena, forged[i], &plan), "%s", forged[i]);
}

START_TEST(shows_binds_as_asked) {
    Json *inspect = json_parse_reply(
        test_arena, bytes_of("{\"Mounts\":[{\"Destination\":\"/s/.git\"},{\"Destination\":\"/"
                             "v\"},{\"Destination\":\"/s\"}],"
                             "\"HostConfig\":{\"Binds\":[\"v:/v\",\"/p:/"
                             "s:rw,z\"],\"Mounts\":[{\"Target\":\"" PRIVATE_TARGET "/hold\"}]},"
                             "\"Config\":{\"Labels\":{}}}"));
    json_set_string(test_arena, JSON_AT(inspect, "Config", "Labels"), LABEL_BINDS,
                    FIRST_LABEL("/p/.git"));
    label_show_as_asked(test_arena, inspect, false);
    ck_assert_str_eq(json_encode(test_arena, inspect),
                     "{\"Mounts\":[{\"Destination\":\"/v\"},{\"Type\":\"bind\",\"Source\":\"/"
                     "p\",\"Destination\":\"/s\","
                     "\"Mode\":\"z\",\"RW\":true,\"Propagation\":\"rprivate\"}],\"HostConfig\":{"
                     "\"Binds\":[\"v:/v\","
                     "\"/p/.:/s:z\"],\"VolumesFrom\":null},\"Config\":{\"Labels\":{}}}");
}

START_TEST(knows_names_in_any_case) {
    ck_assert_int_eq(names_protection("a/.GIT/hooks"), PROTECT_READ_ONLY);
    ck_assert_int_eq(names_protection(".git/x/.apache-magpie-local"), PROTECT_HIDDEN);
    ck_assert_int_eq(names_protection(".github/.gi/x.git/."), PROTECT_NONE);
}

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, judges_sources, 0, COUNT(sources));
    tcase_add_test(tests, guards_a_writable_bind);
    tcase_add_test(tests, only_masks_in_a_read_only_bind);
    tcase_add_test(tests, masks_where_it_cannot_pin);
    tcase_add_test(tests, lets_the_clients_mounts_cover);
    tcase_add_test(tests, guards_a_bind_inside_a_bind);
    tcase_add_loop_test(tests, refuses_what_could_undo_a_guard, 0, COUNT(hazards));
    tcase_add_loop_test(tests, limits_the_mounts, 0, 2);
    tcase_add_test(tests, probes_what_is_mounted_before_a_guarded_bind);
    tcase_add_test(tests, compares_a_container_with_todays_needs);
    tcase_add_test(tests, reads_the_first_label_format);
    tcase_add_test(tests, shows_binds_as_asked);
    tcase_add_test(tests, knows_names_in_any_case);
}
