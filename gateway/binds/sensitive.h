/* Which host paths are protected or hidden: the built-in names, the policy and Claude Code's
 * settings together. Once loaded, nothing here allocates or looks at a file system. */
#pragma once

#include "gateway/gateway.h"
#include "gateway/sandbox/denials.h"
#include "policy/mounts/plan.h"

typedef struct {
    const Policy *policy;
    const Project *project;
    Denials claude, own;
    Denials writable; /* in `write`; it lifts the built-in names and `own`, not `claude` */
    Strings endings;  /* the last part of each glob */
    uint64_t fingerprint;
} Sensitive;

bool sensitive_load(Judge *judge, const Gateway *gateway, Sensitive *sensitive);
/* Also hides @path, the target of a hidden link. */
void sensitive_hide(Arena *arena, Sensitive *sensitive, const char *path);
Care sensitive_care(const Sensitive *sensitive, const char *path);
/* The paths that the rules name outright, whether they exist or not, without their shape. */
Spot *sensitive_named(Arena *arena, const Sensitive *sensitive);

/* For a scan, which finds protected names only as deep as the sandbox does. */

/* A quick test: false for most names. */
bool sensitive_suspects(const Sensitive *sensitive, const char *name);
Care sensitive_care_found(const Sensitive *sensitive, const char *path, Shape shape);
/* Whether something below @directory could need more than its own @care. */
bool sensitive_care_below(const Sensitive *sensitive, const char *directory, Care care);
