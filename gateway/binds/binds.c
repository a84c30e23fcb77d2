#include "gateway/binds/binds.h"

int binds_open(Gateway *gateway) {
    (void)gateway;
    return 0;
}

void binds_close(Gateway *gateway) {
    (void)gateway;
}

void binds_reloaded(Gateway *gateway) {
    (void)gateway;
}

void binds_engine_found(Gateway *gateway, Engine *engine) {
    (void)gateway;
    (void)engine;
}

bool binds_busy(const Gateway *gateway) {
    (void)gateway;
    return false;
}

bool binds_judge(Exchange *exchange) {
    const Findings *findings = &exchange->findings;
    if (findings->asked_privileged)
        return body_refuse_privileged(&exchange->judge);
    if (findings->volumes_from)
        return judge_refuse(&exchange->judge, RULE_VOLUMES_FROM, "name the volumes instead");
    if (findings->binds)
        return judge_refuse(&exchange->judge, RULE_BIND_MOUNT,
                            "%s cannot be mounted; use a named volume", findings->binds->source);
    return true;
}

bool binds_create(Exchange *exchange, Reply *reply) {
    return exchange_call(exchange, reply);
}

bool binds_admit(Exchange *exchange) {
    (void)exchange;
    return true;
}

bool binds_start(Exchange *exchange, const Json *inspect, Reply *reply) {
    (void)inspect;
    return exchange_call(exchange, reply);
}

void binds_removed(Exchange *exchange) {
    (void)exchange;
}

void binds_show_as_asked(Exchange *exchange, Json *container) {
    (void)exchange;
    (void)container;
}

bool binds_archive(Exchange *exchange) {
    return exchange_relay(exchange);
}

bool binds_export(Exchange *exchange) {
    return exchange_relay(exchange);
}
