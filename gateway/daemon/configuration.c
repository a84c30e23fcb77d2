#include "gateway/daemon/configuration.h"

#include "common/base/path.h"
#include "common/system/files.h"
#include "common/system/resolve.h"
#include "gateway/daemon/engines.h"
#include "policy/config/file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

enum {
    EXTRA_ROOTS_MAX = 64
};

typedef struct {
    Arena *arena;
    const Paths *paths;
    const ServeOptions *options;
    const char *policy_file;
    Policy *policy;
    Strings *warnings;
} Loader;

Strings configuration_writable_roots(Arena *arena, const Paths *paths, const Policy *policy) {
    Strings roots = {0};
    strings_add(arena, &roots, paths->project.root);
    for (size_t i = 0; i < policy->extra_root_count; i++)
        if (!policy->extra_roots[i].read_only)
            strings_add(arena, &roots, arena_copy(arena, policy->extra_roots[i].path));
    return roots;
}

bool configuration_exposes(Arena *arena, const Paths *paths, const Policy *policy,
                           const char *path) {
    Strings roots = configuration_writable_roots(arena, paths, policy);
    return resolve_holder(arena, path, &roots) || arena->failed;
}

/* A link in the project must not let it pass for another one, and take that one's entry. */
static bool is_project(const char *path, void *data) {
    const char *root = ((const Loader *)data)->paths->project.root;
    SCOPED(arena_deinit) Arena arena = {0};
    Resolved resolved = resolve_path(&arena, path);
    return resolve_same(resolved.path, root) && !resolve_passes(&resolved, root);
}

static const char *read_file(Loader *loader) {
    Arena *arena = loader->arena;
    PolicyFile file = {.name = loader->policy_file,
                       .home = loader->paths->home,
                       .is_project = is_project,
                       .data = loader};
    int error = file_read(arena, AT_FDCWD, file.name, 0, POLICY_FILE_MAX, &file.text);
    struct stat status;
    if (error == -ENOENT && !loader->options->policy_file && lstat(file.name, &status) < 0) {
        const char *misnamed = path_join(arena, path_parent(arena, file.name), "policy.yml");
        return lstat(misnamed, &status) < 0
                   ? NULL
                   : arena_format(arena, "%s is not read; rename it to policy.yaml", misnamed);
    }
    if (error == -EFBIG)
        return arena_format(arena, "%s: larger than %d KiB", file.name, POLICY_FILE_MAX / 1024);
    if (error)
        return arena_format(arena, "cannot read the policy %s: %s", file.name,
                            error == -EINVAL ? "not a regular file" : strerror(-error));
    return policy_read(arena, &file, loader->policy);
}

static FORMAT(2, 3) void warn(const Loader *loader, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    strings_add(loader->arena, loader->warnings, arena_vformat(loader->arena, format, arguments));
    va_end(arguments);
}

static void protect(Policy *policy, const char *path) {
    Text pattern = {.arena = &policy->arena};
    for (; *path; path++)
        text_add_format(&pattern, strchr("*?[", *path) ? "[%c]" : "%c", *path);
    strings_add(&policy->arena, &policy->protected_paths, text_string(&pattern));
}

/* Whoever can write @outer decides where a root inside it leads. So such a root counts only as a
 * sub-path of @outer. */
static bool is_nested(const Loader *loader, const BindRoot *root, const Resolved *resolved,
                      const char *outer) {
    if (!resolve_passes(resolved, outer))
        return false;
    if (!path_under(resolved->path, outer))
        warn(loader,
             "the extra bind root %s is ignored: it leads through %s, which the agent can "
             "write; name %s itself",
             root->path, outer, resolved->path);
    else if (root->read_only && !resolved->error)
        protect(loader->policy, resolved->path);
    return true;
}

/* Marks, with a NULL path, the roots that are missing or that add nothing to the project. */
static void drop_needless_roots(const Loader *loader, Resolved *resolved) {
    const char *project = loader->paths->project.root;
    const BindRoot *roots = loader->policy->extra_roots;
    size_t count = loader->policy->extra_root_count;
    for (size_t i = 0; i < count; i++) {
        if (is_nested(loader, &roots[i], &resolved[i], project) ||
            resolve_same(resolved[i].path, project)) {
            resolved[i].path = NULL;
        } else if (resolved[i].error) {
            warn(loader, "the extra bind root %s is ignored: %s", roots[i].path,
                 strerror(-resolved[i].error));
            resolved[i].path = NULL;
        }
    }
    bool nested[EXTRA_ROOTS_MAX] = {0};
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; resolved[i].path && !nested[i] && j < count; j++)
            nested[i] = i != j && resolved[j].path && !roots[j].read_only &&
                        is_nested(loader, &roots[i], &resolved[i], resolved[j].path);
    for (size_t i = 0; i < count; i++)
        resolved[i].path = nested[i] ? NULL : resolved[i].path;
}

static const char *resolve_roots(const Loader *loader) {
    Policy *policy = loader->policy;
    size_t count = policy->extra_root_count;
    if (count > EXTRA_ROOTS_MAX)
        return arena_format(loader->arena, "more than %d extra bind roots", EXTRA_ROOTS_MAX);
    Resolved resolved[EXTRA_ROOTS_MAX] = {0};
    for (size_t i = 0; i < count; i++)
        resolved[i] = resolve_path(loader->arena, policy->extra_roots[i].path);
    drop_needless_roots(loader, resolved);
    policy->extra_root_count = 0;
    for (size_t i = 0; i < count; i++) {
        struct stat status;
        if (!resolved[i].path)
            continue;
        if (stat(resolved[i].path, &status) < 0 || !S_ISDIR(status.st_mode))
            return arena_format(loader->arena, "the extra bind root %s is not a directory",
                                resolved[i].path);
        /* Of two entries for one directory, the later decides. */
        size_t slot = 0;
        while (slot < policy->extra_root_count &&
               !resolve_same(policy->extra_roots[slot].path, resolved[i].path))
            slot++;
        policy->extra_roots[slot] = (BindRoot){arena_copy(&policy->arena, resolved[i].path),
                                               policy->extra_roots[i].read_only};
        policy->extra_root_count += slot == policy->extra_root_count;
    }
    return NULL;
}

/* The private directories and files that no root may contain, each with its name for messages. */
static Pairs list_secrets(const Loader *loader) {
    Arena *arena = loader->arena;
    const Paths *paths = loader->paths;
    Pairs secrets = {0};
    pairs_add(arena, &secrets, "the home directory", paths->home);
    pairs_add(arena, &secrets, "the policy", loader->policy_file);
    pairs_add(arena, &secrets, "the policy", paths->policy_file);
    pairs_add(arena, &secrets, "the gateway's private files", paths->state_directory);
    pairs_add(arena, &secrets, "the gateway's private files", paths->runtime_directory);
    for (EngineKind kind = 0; kind < ENGINE_KINDS; kind++) {
        Strings sockets = engines_candidates(arena, paths, kind);
        if (loader->options->engine_sockets[kind])
            strings_add(arena, &sockets, loader->options->engine_sockets[kind]);
        for (size_t i = 0; i < sockets.count; i++)
            pairs_add(arena, &secrets, "an engine's socket", sockets.items[i]);
    }
    return secrets;
}

static const char *refuse_root(const Loader *loader, const char *root, const char *why) {
    const char *role = root == loader->paths->project.root ? "the project" : "the extra bind root";
    return arena_format(loader->arena, "refusing to serve %s %s: %s", role, root, why);
}

static const char *check_roots(const Loader *loader, const Strings *roots) {
    Arena *arena = loader->arena;
    Pairs secrets = list_secrets(loader);
    for (size_t i = 0; i < secrets.count; i++) {
        const char *root = resolve_holder(arena, secrets.items[i].value, roots);
        if (root)
            return refuse_root(loader, root,
                               arena_format(arena, "it holds %s, %s", secrets.items[i].key,
                                            secrets.items[i].value));
    }
    /* Other projects' private files lie beside this one's. */
    Strings stores = {0};
    strings_add(arena, &stores, path_parent(arena, loader->paths->state_directory));
    strings_add(arena, &stores, path_parent(arena, loader->paths->runtime_directory));
    for (size_t i = 0; i < roots->count; i++) {
        const char *root = roots->items[i];
        if (resolve_holder(arena, root, &stores))
            return refuse_root(loader, root, "it lies among the gateway's private files");
        if (!text_is_utf8(bytes_of(root)))
            return refuse_root(loader, root, "engines take only UTF-8 paths");
    }
    return NULL;
}

static const char *check_extra_roots(const Loader *loader) {
    Arena *arena = loader->arena;
    const Paths *paths = loader->paths;
    Resolved asked = resolve_path(arena, paths->asked_root);
    Strings roots = {0};
    for (size_t i = 0; i < loader->policy->extra_root_count; i++) {
        const BindRoot *root = &loader->policy->extra_roots[i];
        strings_add(arena, &roots, root->path);
        if (!root->read_only && resolve_passes(&asked, root->path) &&
            !resolve_holder(arena, paths->project.root,
                            &(Strings){(const char *[]){root->path}, 1}))
            return refuse_root(loader, paths->project.root,
                               arena_format(arena,
                                            "%s leads there through a link in the writable %s",
                                            paths->asked_root, root->path));
    }
    return roots.count ? check_roots(loader, &roots) : NULL;
}

static const char *load(Loader *loader) {
    Arena *arena = loader->arena;
    /* The project first, so that no policy is even read from inside it. */
    const char *project = loader->paths->project.root;
    const char *problem = check_roots(loader, &(Strings){&project, 1});
    if (!problem)
        problem = read_file(loader);
    for (size_t i = 0; i < loader->options->extra_roots.count; i++)
        policy_add_root(loader->policy, loader->options->extra_roots.items[i], false);
    if (!problem)
        problem = resolve_roots(loader);
    if (!problem)
        problem = check_extra_roots(loader);
    const char *program = problem ? NULL : paths_program(arena);
    if (program && configuration_exposes(arena, loader->paths, loader->policy, program))
        warn(loader, "the agent can replace this program, %s; install it outside the project",
             program);
    return arena->failed || loader->policy->arena.failed ? "out of memory" : problem;
}

const char *configuration_load(Arena *arena, const Paths *paths, const ServeOptions *options,
                               Policy **out, Strings *warnings) {
    Loader loader = {.arena = arena,
                     .paths = paths,
                     .options = options,
                     .policy_file =
                         options->policy_file ? options->policy_file : paths->policy_file,
                     .policy = policy_new(),
                     .warnings = warnings};
    const char *problem = loader.policy ? load(&loader) : "out of memory";
    if (problem)
        policy_unref(loader.policy);
    *out = problem ? NULL : loader.policy;
    return problem;
}
