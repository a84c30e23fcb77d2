/* Which host paths are protected or hidden: the built-in names, the policy and the agents'
 * settings together. Once loaded, nothing here allocates or looks at a file system. */
#pragma once

#include "gateway/core/gateway.h"
#include "policy/mounts/plan.h"

typedef struct {
    const Policy *policy;
    const Project *project;
    Denials *agents;      /* from their settings */
    Denials own;          /* from the policy, and the built-in paths */
    Denials writable;     /* only `write` is used; it lifts the built-in names and `own`, but not
                             `agents` */
    Strings endings;      /* the last part of each glob */
    uint64_t fingerprint; /* changes with any of the rules */
} Sensitive;

bool sensitive_load(Judge *judge, const Gateway *gateway, Sensitive *sensitive);
/* Also hides @path, the target of a hidden link. */
void sensitive_hide(Arena *arena, Sensitive *sensitive, const char *path);
/* Also protects @path, which a protected file refers to. */
void sensitive_protect(Arena *arena, Sensitive *sensitive, const char *path);
/* Whether `writable-paths` covers @path, and no narrower entry protects it again. */
bool sensitive_is_lifted(const Sensitive *sensitive, const char *path);
Protection sensitive_protection(const Sensitive *sensitive, const char *path);
/* The paths that the rules name outright, whether they exist or not, without their shape. */
SensitivePath *sensitive_named(Arena *arena, const Sensitive *sensitive);

/* For a scan, which finds protected names only as deep as the sandbox does. */

/* A quick test: false for most names. */
bool sensitive_may_match(const Sensitive *sensitive, const char *name);
Protection sensitive_protection_found(const Sensitive *sensitive, const char *path, Shape shape);
/* Whether something below @directory could need more than the @protection that it has itself. */
bool sensitive_search_below(const Sensitive *sensitive, const char *directory,
                            Protection protection);
