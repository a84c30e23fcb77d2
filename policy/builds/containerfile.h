/* Judges a Containerfile, and for Podman writes it afresh: each image by its ID, each flag that
 * reaches outside the build as a literal, and no stage on top of another. Podman then builds
 * what was judged, even if it would have read or expanded the original differently. */
#pragma once

#include "policy/builds/build_query.h"
#include "policy/builds/facts.h"

enum {
    STAGES_MAX = 128,
    REWRITTEN_SIZE_MAX = 8 * 1024 * 1024
};

/* Gives the new text, or NULL with the verdict set. Docker gets the original: for it, only the
 * calls of find_image matter. */
const char *containerfile_judge(Judge *judge, const char *text, const BuildQuery *build,
                                const BuildFacts *facts);
