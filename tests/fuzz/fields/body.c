/* Three letters choose the place, the kind of body and the policy; the rest is the body. */
#include "tests/fuzz/fuzz.h"
#include "tests/unit/fields/trial.h"

enum {
    CHOICES = 3
};

static unsigned choice(uint8_t letter, size_t count) {
    return (unsigned)((uint8_t)(letter - 'a') % count);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size <= CHOICES)
        return 0;
    SCOPED(arena_deinit) Arena arena = {0};
    const char *problem = NULL;
    Json *body =
        json_parse(&arena, (Bytes){(const char *)data + CHOICES, size - CHOICES}, &problem);
    if (!body)
        return 0;
    const Policy policies[] = {{.references = 0}, generous_policy(&arena), limited_policy()};
    Place place = choice(data[0], ON_COUNT);
    BodyKind kind = BODY_CONTAINER + choice(data[1], BODY_EXEC_REMOVE - BODY_CONTAINER + 1);
    /* The client builds its images too, so the same value stands in for one's configuration. */
    Json *image = json_new(&arena, JSON_OBJECT);
    json_set(image, "Config", json_clone(&arena, body));
    Trial *trial =
        trial_run(&arena, place, kind, &policies[choice(data[2], COUNT(policies))], body);
    REQUIRE(trial->allowed == !trial->judge.verdict.status);
    if (!trial->allowed)
        return 0;
    REQUIRE(!trial_instability(trial, place));
    if (kind == BODY_CONTAINER &&
        body_judge_image(&trial->judge, &trial->request, image, &trial->findings)) {
        const Json *labels = body_labels(&arena, &trial->request);
        REQUIRE(text_equals(json_text(json_get(labels, LABEL_ROOT)), "/project"));
        REQUIRE(body_allowances_hold(&trial->judge, labels));
        body_forbid_unseen_starts(&trial->judge, &trial->request);
    }
    return 0;
}
