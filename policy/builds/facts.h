/* What judging a Containerfile needs to know about images and the build context. */
#pragma once

#include "common/base/json.h"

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
