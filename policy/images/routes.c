/* Images, registries and builds. */
#include "policy/routes/route.h"

const Route image_routes[] = {
    {.methods = "POST", .path = "grpc", .action = ACTION_GRPC, .flags = ROUTE_DOCKER_ONLY},
    {.methods = "POST", .path = "session", .action = ACTION_SESSION, .flags = ROUTE_DOCKER_ONLY},
    {0},
};
