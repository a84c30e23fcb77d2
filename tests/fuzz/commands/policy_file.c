/* Any bytes give a policy or a problem with its place, and a policy that is printed reads back as
 * itself. */
#include "policy/config/file.h"
#include "tests/fuzz/fuzz.h"

static bool is_project(const char *path, void *data) {
    (void)data;
    return text_ends(path, "/app");
}

/* The printed policy, or NULL with the problem. */
static const char *read_and_show(Arena *arena, Bytes text, const char **problem) {
    Policy *policy = policy_new();
    PolicyFile file = {.name = "p", .text = text, .home = "/h", .is_project = is_project};
    *problem = policy_read(arena, &file, policy);
    Text shown = {.arena = arena};
    if (!*problem)
        json_write_pretty(&shown, policy_show(arena, policy));
    policy_unref(policy);
    return *problem ? NULL : text_string(&shown);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    SCOPED(arena_deinit) Arena arena = {0};
    const char *problem = NULL;
    const char *shown = read_and_show(&arena, (Bytes){(const char *)data, size}, &problem);
    REQUIRE(shown || text_starts(problem, "p:"));
    if (!shown)
        return 0;
    /* Expanding `~` can pass a limit, and YAML has no raw form of a few characters. */
    const char *again = read_and_show(&arena, bytes_of(shown), &problem);
    REQUIRE(again ? text_equals(again, shown)
                  : text_ends(problem, "1024 bytes") || text_ends(problem, "UTF-8 text"));
    return 0;
}
