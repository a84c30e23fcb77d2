/* Route.variant of the ACTION_IMAGE rows. */
#pragma once

typedef enum {
    IMAGE_READ,   /* names images in the path, or in `names` or `references` */
    IMAGE_CREATE, /* Docker-style: a pull or an import */
    IMAGE_PULL,
    IMAGE_PUSH,
    IMAGE_SEARCH,
    IMAGE_DISTRIBUTION,
    IMAGE_LOGIN,
    IMAGE_TAG,
    IMAGE_UNTAG,
    IMAGE_IMPORT,
    IMAGE_COMMIT,
    IMAGE_LOAD,
    IMAGE_REMOVE,
    IMAGE_REMOVE_MANY,
    IMAGE_PRUNE,
    IMAGE_BUILD,
    IMAGE_BUILD_PRUNE,
    IMAGE_BUILD_CANCEL,
    IMAGE_VARIANTS
} ImageVariant;
