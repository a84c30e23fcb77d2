#include "gateway/objects/known.h"

#include "policy/base/text.h"

#include <string.h>

static int digit_value(char digit) {
    if (digit >= '0' && digit <= '9')
        return digit - '0';
    return digit >= 'a' && digit <= 'f' ? digit - 'a' + 10 : -1;
}

static bool pack(const char *text, uint8_t packed[ID_LENGTH / 2]) {
    for (size_t i = 0; text && i < ID_LENGTH / 2; i++) {
        int high = digit_value(text[2 * i]);
        int low = high < 0 ? -1 : digit_value(text[2 * i + 1]);
        if (low < 0)
            return false;
        packed[i] = (uint8_t)(high << 4 | low);
    }
    return text && !text[ID_LENGTH];
}

bool is_full_id(const char *text) {
    uint8_t packed[ID_LENGTH / 2];
    return pack(text, packed);
}

/* A volume has only a name, and some of Podman's network IDs are a hash of the name. */
static bool has_lasting_id(ObjectKind kind) {
    return kind != OBJECT_VOLUME && kind != OBJECT_NETWORK;
}

static size_t slot_of(const uint8_t *packed) {
    return ((size_t)packed[0] << 8 | packed[1]) % KNOWN_SLOTS;
}

static uint64_t mark_of(ObjectKind kind, const char *id) {
    return text_hash(id) + kind;
}

void known_add(Known *known, ObjectKind kind, const char *id) {
    uint8_t packed[ID_LENGTH / 2];
    if (has_lasting_id(kind) && pack(id, packed)) {
        memcpy(known->ids[slot_of(packed)].id, packed, sizeof packed);
        known->ids[slot_of(packed)].kind = (uint8_t)kind;
    } else if (id) {
        known->marks[mark_of(kind, id) % COUNT(known->marks)] = mark_of(kind, id);
    }
}

bool known_has(const Known *known, ObjectKind kind, const char *id) {
    uint8_t packed[ID_LENGTH / 2];
    return pack(id, packed) && known->ids[slot_of(packed)].kind == kind &&
           memcmp(known->ids[slot_of(packed)].id, packed, sizeof packed) == 0;
}

bool known_had(const Known *known, ObjectKind kind, const char *id) {
    return known_has(known, kind, id) ||
           known->marks[mark_of(kind, id) % COUNT(known->marks)] == mark_of(kind, id);
}
