/* Refuses every image route in a build without the image module. */
#include "gateway/images/images.h"

static bool refuse(Judge *judge) {
    return judge_refuse(judge, RULE_DENIED_ENDPOINT, "this build does not serve images");
}

int images_open(Gateway *gateway) {
    (void)gateway;
    return 0;
}

bool images_serve(Exchange *exchange) {
    return refuse(&exchange->judge);
}

bool images_may_tag(Gateway *gateway, Engine *engine, Judge *judge, const char *tag) {
    (void)gateway, (void)engine, (void)tag;
    return refuse(judge);
}

void images_record_tag(Gateway *gateway, Engine *engine, const char *tag) {
    (void)gateway, (void)engine, (void)tag;
}

bool images_may_push(Judge *judge, const char *reference) {
    (void)reference;
    return refuse(judge);
}

bool images_may_pull(Judge *judge, const char *reference) {
    (void)reference;
    return refuse(judge);
}
