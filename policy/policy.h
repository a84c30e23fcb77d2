/* The effective policy: defaults, file and flags merged. Immutable once loaded. */
#pragma once

#include "common/base/lists.h"
#include "policy/project.h"

typedef struct {
    const char *path; /* absolute, with links resolved */
    bool read_only;
} BindRoot;

typedef struct {
    Arena arena;
    unsigned references;

    BindRoot *extra_roots;
    size_t extra_root_count;
    /* As the user wrote them: the built-in protected paths are not in here. */
    Strings protected_paths, writable_paths, hidden_paths;
    bool recheck_unpinned;
    struct {
        Strings capabilities; /* upper case, without CAP_ */
        Strings devices, security_opts, publish_addresses, push, fields;
        Strings engine_flaws; /* in the spelling of policy/flaws.c */
    } allow;
    struct {
        Strings pull, writable;
    } images;
    Strings shared[OBJECT_KINDS]; /* globs of names */
    struct {
        int64_t containers, memory_bytes, nano_cpus, pids; /* 0: no limit */
    } limits;
} Policy;

/* The built-in policy with one reference, or NULL. A request holds a reference, so a reload
 * never changes the rules under it. */
Policy *policy_new(void);
Policy *policy_ref(Policy *policy);
void policy_unref(Policy *policy);
