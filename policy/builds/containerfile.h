/* policy/builds: judges the query and the Containerfile of POST /build. It uses the other folders
 * of policy/. Facts about images come through the caller's callbacks (facts.h), and results live in
 * the judge's arena.
 *
 * For Podman it writes the Containerfile afresh: each image by its ID, each flag that reaches
 * outside the build as a literal, and no stage on top of another. Podman then builds what was
 * judged, even if it would have read or expanded the original differently. */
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
