/* gateway/handlers/images: the handlers of images, registries and POST /build. It uses
 * gateway/handlers/steps and the services. The ledger belongs to gateway/images, and nothing is
 * kept here between requests. */
#pragma once

#include "gateway/exchange/exchange.h"

/* Serves every ACTION_IMAGE route, by its ImageVariant. */
Handler handle_image;
