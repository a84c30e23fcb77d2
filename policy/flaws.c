#include "policy/flaws.h"

const Flaw flaws[FLAW_COUNT] = {
    [FLAW_DECOMPRESSOR] = {"CVE-2026-41567", ENGINE_DOCKER, .fixed = VERSION(29, 5, 1),
                           .answer = ANSWER_REWRITE, .route = "a compressed copy",
                           .harm = "runs the container's xz or unpigz as root on the host"},
    /* It has no advisory: up to 27, tarCopyOptions falls back on getent, inside the container. */
    [FLAW_OWNER_LOOKUP] = {"copy-runs-getent", ENGINE_DOCKER, VERSION(24, 0, 0), VERSION(28, 0, 0),
                           .answer = ANSWER_CLOSE,
                           .route = "`cp -a` into a container that has a user",
                           .harm = "runs the container's getent as root on the host"},
    [FLAW_MOUNT_POINT_RACE] = {"CVE-2026-41568", ENGINE_DOCKER, .fixed = VERSION(29, 5, 1),
                               .answer = ANSWER_FREEZE, .route = "a copy",
                               .harm = "can be raced into making an empty file or directory "
                                       "anywhere on the host",
                               .remains = "a process on the host that swaps a path inside a bind "
                                          "cannot be paused"},
    [FLAW_MOUNT_RACE] = {"CVE-2026-42306", ENGINE_DOCKER, VERSION(24, 0, 0), VERSION(29, 5, 1),
                         .answer = ANSWER_FREEZE, .route = "a copy",
                         .harm = "can be raced into mounting over a path of the host"},
    /* Before 24 those mounts are made in the host's own mount namespace, so they do their harm
     * without a byte being copied. */
    [FLAW_HOST_MOUNT_RACE] = {"CVE-2026-42306", ENGINE_DOCKER, .fixed = VERSION(24, 0, 0),
                              .answer = ANSWER_CLOSE,
                              .route = "a copy with a container that has binds",
                              .harm = "can be raced from the project into mounting over a path of "
                                      "the host"},
    [FLAW_READ_ONLY_RACE] = {"CVE-2026-135124", ENGINE_DOCKER, .fixed = VERSION(29, 10, 1),
                             .answer = ANSWER_FREEZE, .route = "a copy",
                             .harm = "can be raced into writing through a read-only bind"},
    [FLAW_DOCKER_UNPACKING] = {"CVE-2026-17106", ENGINE_DOCKER, .fixed = VERSION(29, 7, 0),
                               .answer = ANSWER_REWRITE, .route = "an archive",
                               .harm = "can write outside its directory through its own links"},
    [FLAW_PODMAN_UNPACKING] = {"CVE-2026-17106", ENGINE_PODMAN, .fixed = VERSION(6, 1, 1),
                               .answer = ANSWER_REWRITE, .route = "an archive",
                               .harm = "can write outside its directory through its own links"},
    [FLAW_PODMAN_LOAD] = {"CVE-2025-11395", ENGINE_PODMAN, .fixed = VERSION(6, 1, 2),
                          .backported = VERSION(5, 8, 7), .answer = ANSWER_REWRITE,
                          .route = "`load`",
                          .harm = "can overwrite the host's files through the archive's links"},
    /* From 5.8.2 the archive is unpacked in a chroot, which no link in the volume leads out of. */
    [FLAW_VOLUME_IMPORT] = {"CVE-2025-11395", ENGINE_PODMAN, VERSION(5, 6, 0), VERSION(5, 8, 2),
                            .answer = ANSWER_CLOSE, .route = "`volume import`",
                            .harm = "can overwrite the host's files through links in the volume"},
};

const char *flaw_named(const char *name) {
    for (FlawId id = 0; id < FLAW_COUNT; id++)
        if (text_equals_folded(flaws[id].name, name))
            return flaws[id].name;
    return NULL;
}

bool flaw_affects(const Flaw *flaw, const EngineTraits *engine) {
    int series = VERSION(1, 0, 0);
    bool mended = flaw->backported && engine->version >= flaw->backported &&
                  engine->version / series == flaw->backported / series;
    return engine->kind == flaw->engine && engine->version >= flaw->since &&
           engine->version < flaw->fixed && !mended;
}

bool flaw_stands(const Judge *judge, FlawId id) {
    return flaw_affects(&flaws[id], judge->engine) &&
           !strings_have(&judge->policy->allow.engine_flaws, flaws[id].name);
}

FlawId flaw_needing_freeze(const Judge *judge) {
    FlawId id = 0;
    while (id < FLAW_COUNT && !(flaws[id].answer == ANSWER_FREEZE && flaw_stands(judge, id)))
        id++;
    return id;
}

static const char *upgrade_for(Arena *arena, const Flaw *flaw) {
    return arena_format(arena, "%s %s", engine_kind_title(flaw->engine),
                        version_spell(arena, flaw->fixed, true));
}

bool flaw_admit(Judge *judge, FlawId id, const char *way_round) {
    const Flaw *flaw = &flaws[id];
    return !flaw_stands(judge, id) ||
           judge_refuse(
               judge, RULE_ENGINE_FLAW,
               "on this engine (%s), %s %s; %s, or ask the user to upgrade to %s or later, "
               "or to add %s to allow.engine-flaws if this build has the fix",
               judge->engine->version_text, flaw->route, flaw->harm, way_round,
               upgrade_for(judge->arena, flaw), flaw->name);
}

const char *flaw_describe(const Judge *judge, FlawId id) {
    static const char *const answers[] = {
        [ANSWER_REWRITE] = "neutralised, as archives are written afresh",
        [ANSWER_FREEZE] = "containers are paused while the engine mounts",
        [ANSWER_CLOSE] = "that is refused",
    };
    const Flaw *flaw = &flaws[id];
    bool answered = flaw->answer == ANSWER_REWRITE || flaw_stands(judge, id);
    const char *remains = answered ? flaw->remains : NULL;
    return arena_format(judge->arena, "%s: before %s, %s %s: %s%s%s", flaw->name,
                        upgrade_for(judge->arena, flaw), flaw->route, flaw->harm,
                        answered ? answers[flaw->answer] : "accepted by allow.engine-flaws",
                        remains ? ", but " : "", remains ? remains : "");
}
