/* policy/config: reads the policy file's YAML into a Policy, and shows a Policy again. It uses
 * policy/, and the caller reads the file. The Policy owns copies of all values.
 *
 * docs/policy.md is the reference. */
#pragma once

#include "common/base/json.h"
#include "policy/policy.h"

enum {
    POLICY_VERSION = 1,
    POLICY_FILE_MAX = 256 * 1024,
    POLICY_DEPTH_MAX = 16,
    POLICY_VALUES_MAX = 20000 /* keys and entries, counted each time an alias repeats them */
};

typedef struct {
    const char *name; /* for messages */
    Bytes text;
    const char *home; /* what `~` stands for */
    /* Whether the absolute @path, a key of `projects`, names the project being served. */
    bool (*is_project)(const char *path, void *data);
    void *data;
} PolicyFile;

/* Applies the file, then its entries for the project, to @policy; checks the other entries too.
 * Extra roots come out absolute, with their links not yet resolved.
 * Returns NULL, or "NAME:LINE: problem", and then @policy is of no use. */
const char *policy_read(Arena *arena, const PolicyFile *file, Policy *policy);
/* Copies @path. */
void policy_add_root(Policy *policy, const char *path, bool read_only);
/* Every key, in a form that policy_read takes back. Borrows from @policy. */
Json *policy_show(Arena *arena, const Policy *policy);
