/* Judges a Containerfile, and for Podman writes it afresh: each image by its ID, each flag that
 * reaches outside the build as a literal, and no stage on top of another. Podman then builds
 * what was judged, even if it would have read or expanded the original differently. */
#pragma once

#include "policy/images/build_query.h"

enum {
    STAGES_MAX = 128,
    REWRITTEN_SIZE_MAX = 8 * 1024 * 1024
};

typedef struct {
    const char *id;
    const Json *environment, *onbuild; /* arrays of strings; may be NULL */
} BaseImage;

/* What the judge needs to be told. A call that returns false has set the verdict. */
typedef struct {
    /* @platform may be NULL. `onbuild` is wanted only @for_stage. */
    bool (*find_image)(void *data, const char *text, const char *platform, bool for_stage,
                       BaseImage *image);
    /* Refuses if a part of this path in the context is a link. */
    bool (*require_plain)(void *data, const char *path);
    void *data;
    const char *native_platform;
} BuildFacts;

/* Gives the new text, or NULL with the verdict set. Docker gets the original: for it, only the
 * calls of find_image matter. */
const char *containerfile_judge(Judge *judge, const char *text, const BuildQuery *build,
                                const BuildFacts *facts);
