/* The routes of images, registries and builds outside /grpc. */
#pragma once

#include "gateway/exchange/exchange.h"

/* Serves every ACTION_IMAGE route, by its ImageVariant. */
Handler handle_image;
