/* policy/mounts: works out what a container is to mount: the binds as asked, and the guards laid
 * over them. It uses policy/fields. Facts about the file system come in as arguments, and a Plan
 * lives in the caller's arena. */
#pragma once

#include "common/base/json.h"
#include "policy/judge.h"
#include "policy/mounts/names.h"

/* Where the gateway mounts things of its own. */
#define PRIVATE_TARGET "/dev/.container-gateway"

enum {
    PLAN_MOUNTS_MAX = 1000,
    HOLD_KEY_LENGTH = 24
};

typedef enum {
    SHAPE_ABSENT,
    SHAPE_FILE, /* anything but a directory or a link */
    SHAPE_DIRECTORY,
    SHAPE_LINK, /* it, or a directory above it */
    SHAPE_UNREADABLE
} Shape;

/* A host path that a container must not write, or must not see. */
typedef struct SensitivePath {
    const char *path;
    Protection protection;
    Shape shape;
    bool required;  /* a container must not create it either */
    Shape expected; /* of its placeholder; SHAPE_ABSENT to guess that from its name */
    struct SensitivePath *next;
} SensitivePath;

typedef enum {
    /* What the client asked for. */
    ROLE_BIND,
    ROLE_SOCKET, /* an engine's socket, for which the container gets the gateway's */
    ROLE_SYSTEM, /* one of a few harmless files outside the roots */
    ROLE_VOLUME,
    ROLE_TMPFS,
    /* What the gateway adds, weakest first. */
    ROLE_PARENT, /* makes a directory a mount point, which cannot be renamed */
    ROLE_GUARD,  /* the path itself, read-only */
    ROLE_MASK,   /* something empty in its place */
    /* Host paths that are not mounted, but matter. */
    ROLE_POINT,  /* where a mount inside a bind lands */
    ROLE_COVER,  /* such a point, whose mount does a guard's job */
    ROLE_ABSENT, /* a hidden name that did not exist */
    ROLE_COUNT
} Role;

typedef struct Mount {
    Role role;
    const char *target;
    const char *path; /* on the host, without links; for a socket, its file name */
    const char *root; /* the part of `path` that the agent cannot swap */
    bool directory, read_only;
    bool required; /* as in SensitivePath */
    bool guarded;  /* a bind that has guards */
    /* Binds and sockets, as asked: see Bind. */
    const char *source, *field;
    Json *asked;
    bool make_source;
    char relabel;
    struct Mount *next;
} Mount;

typedef struct {
    Mount *first, *last;
    size_t count;
    const char *hold;   /* names the container's tripwire; NULL if it needs none, and for a pod */
    Json *volumes_from; /* as asked, if the gateway expanded them */
} Plan;

/* Adds a copy of @mount and returns it, or NULL without memory. */
Mount *plan_add(Arena *arena, Plan *plan, const Mount *mount);
const Mount *plan_find(const Plan *plan, Role role);
/* Whether it mounts a host directory, which the engine must reach only during a hold. */
bool plan_needs_hold(const Plan *plan);
/* The same, or a system file. */
bool plan_has_host_paths(const Plan *plan);
bool mount_is_asked(const Mount *mount);
/* A guard, a mask or a cover. */
bool mount_is_guard(const Mount *mount);
/* The client's mount that lies nearest above @mount, or NULL. */
const Mount *plan_above(const Plan *plan, const Mount *mount);
size_t path_depth(const char *path);

/* The innermost root that holds @path; its `path` is NULL if there is none. */
BindRoot plan_root_of(const Policy *policy, const Project *project, const char *path);
/* Whether @source may be mounted read-only although it lies outside the roots. */
bool plan_is_system_file(const char *source);
/* Judges bind->path, and sets `root` and `read_only`. @pinned: the engine can open sub-paths. */
bool plan_judge_source(Judge *judge, Mount *bind, Protection protection, bool pinned);
/* Adds the guards for @paths to each bind of @plan. @paths has parents before their children. */
bool plan_add_guards(Judge *judge, Plan *plan, const SensitivePath *paths, bool pinned);
/* Whether @made, the mounts fixed at create, still gives every guard of @needed whose role is
 * @least or stronger. */
bool plan_suffices(Judge *judge, const Plan *made, const Plan *needed, Role least);
/* Whether a tmpfs stands in for a guard. Docker leaves those out when it copies. */
const Mount *plan_tmpfs_cover(const Plan *plan);

/* The runtime follows links in the container when it mounts, so a link on the way to a target can
 * part a bind from its guards. */

/* How deep the deepest guarded bind lies; 0 without one. */
size_t plan_guarded_depth(const Plan *plan);
/* Refuses targets that lie in a volume, where nobody can rule out such a link. */
bool plan_judge_targets(Judge *judge, const Plan *plan);
/* The paths in the container's own file system that must not be links, parents first. */
Strings plan_paths_to_probe(Arena *arena, const Plan *plan);
