/* The handlers behind handle_image, besides those in registry.h. */
#pragma once

#include "gateway/exchange/exchange.h"

Handler images_pull, images_tag, images_import, images_commit, images_load;
Handler images_untag, images_remove, images_remove_many, images_prune;
Handler images_build, images_build_cancel, images_build_prune;
