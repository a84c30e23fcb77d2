#include "backends/backends.h"
#include "tests/unit/commands/scratch.h"

static Json *read_json(Arena *arena, const char *path) {
    const char *content = scratch_read(path);
    return content ? json_parse_reply(arena, bytes_of(content)) : NULL;
}

/* The one variable that is set. */
static Pair environment;

static const char *variable(const char *name) {
    return text_equals(environment.key, name) ? environment.value : NULL;
}

static Strings candidates(Surroundings surroundings, EngineKind kind) {
    surroundings.home = scratch;
    surroundings.read = read_json;
    surroundings.variable = variable;
    Strings paths = {0};
    backend_of(kind)->discover(test_arena, &surroundings, &paths);
    return paths;
}

static void add_context(const char *name, const char *host) {
    scratch_write(arena_format(test_arena, ".docker/contexts/meta/%s-digest/meta.json", name),
                  arena_format(test_arena,
                               "{\"Name\":\"%s\",\"Endpoints\":{\"docker\":{\"Host\":\"%s\"}}}",
                               name, host));
}

static const char *best_docker(const char *name, const char *value) {
    environment = (Pair){name, value};
    return candidates((Surroundings){0}, ENGINE_DOCKER).items[0];
}

START_TEST(docker_follows_the_cli) {
    add_context("colima", "unix:///colima.sock");
    add_context("rootless", "unix:///rootless.sock");
    add_context("remote", "ssh://elsewhere");
    ck_assert_str_eq(best_docker(NULL, NULL), "/var/run/docker.sock");
    scratch_write(".docker/config.json", "{\"currentContext\":\"rootless\"}");
    ck_assert_str_eq(best_docker(NULL, NULL), "/rootless.sock");
    ck_assert_str_eq(best_docker("DOCKER_CONTEXT", "colima"), "/colima.sock");
    ck_assert_str_eq(best_docker("DOCKER_HOST", "unix:///set.sock"), "/set.sock");
    ck_assert_str_eq(best_docker("DOCKER_HOST", "unix://./a"), "/rootless.sock");
    ck_assert_str_eq(best_docker("DOCKER_CONTEXT", "remote"), "/var/run/docker.sock");
    scratch_write(".docker/config.json", "{broken");
    ck_assert_str_eq(best_docker(NULL, NULL), "/var/run/docker.sock");
}
END_TEST

START_TEST(rootful_podman_is_for_root_only) {
    Strings user = candidates((Surroundings){.runtime_directory = "/run/user/7"}, ENGINE_PODMAN);
    ck_assert_str_eq(strings_join(test_arena, &user, " "), "/run/user/7/podman/podman.sock");
    Strings root = candidates((Surroundings){.root = true}, ENGINE_PODMAN);
    ck_assert_str_eq(strings_join(test_arena, &root, " "), "/run/podman/podman.sock");
}
END_TEST

START_TEST(macos_has_machines_and_desktop) {
    scratch_write("T/podman/dev-api.sock", "");
    scratch_write("T/podman/dev-gvproxy.sock", "");
    Surroundings mac = {.macos = true, .temporary_directory = in_scratch("T")};
    Strings podman = candidates(mac, ENGINE_PODMAN), docker = candidates(mac, ENGINE_DOCKER);
    ck_assert_str_eq(podman.items[0], in_scratch("T/podman/podman-machine-default-api.sock"));
    ck_assert_str_eq(podman.items[1], in_scratch("T/podman/dev-api.sock"));
    ck_assert(!strings_have(&podman, in_scratch("T/podman/dev-gvproxy.sock")));
    ck_assert(strings_have(&docker, in_scratch(".docker/run/docker.sock")));
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_checked_fixture(tests, scratch_make, scratch_remove);
    tcase_add_test(tests, docker_follows_the_cli);
    tcase_add_test(tests, rootful_podman_is_for_root_only);
    tcase_add_test(tests, macos_has_machines_and_desktop);
}
