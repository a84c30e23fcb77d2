#include "gateway/bridge/bridge.h"

int bridge_open(Gateway *gateway) {
    gateway->bridge = NULL;
    return 0;
}

void bridge_reloaded(Gateway *gateway) {
    (void)gateway;
}

void bridge_mirror_ports(Gateway *gateway, Engine *engine) {
    (void)gateway;
    (void)engine;
}
