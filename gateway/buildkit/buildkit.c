#include "gateway/buildkit/buildkit.h"

int buildkit_open(Gateway *gateway) {
    (void)gateway;
    return 0;
}

bool buildkit_grpc(Exchange *exchange) {
    return judge_refuse(&exchange->judge, RULE_DENIED_ENDPOINT,
                        "BuildKit is not served; set DOCKER_BUILDKIT=0");
}

bool buildkit_session(Exchange *exchange) {
    return buildkit_grpc(exchange);
}

bool buildkit_owns_session(const Gateway *gateway, const char *session) {
    (void)gateway;
    (void)session;
    return false;
}
