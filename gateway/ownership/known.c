#include "gateway/ownership/known.h"

#include <string.h>

static bool pack(const char *text, uint8_t packed[ID_LENGTH / 2]) {
    if (!is_full_id(text))
        return false;
    for (size_t i = 0; i < ID_LENGTH / 2; i++) {
        /* The letters a to f have bit 6 set, and 1 to 6 in their low bits. */
        unsigned high = (unsigned char)text[2 * i], low = (unsigned char)text[2 * i + 1];
        packed[i] = (uint8_t)(((high & 15) + 9 * (high >> 6)) << 4 | ((low & 15) + 9 * (low >> 6)));
    }
    return true;
}

/* A volume has only a name, and some of Podman's network IDs are a hash of the name. */
static bool has_lasting_id(ObjectKind kind) {
    return kind != OBJECT_VOLUME && kind != OBJECT_NETWORK;
}

static size_t slot_of(const uint8_t *packed) {
    return ((size_t)packed[0] << 8 | packed[1]) % KNOWN_SLOTS;
}

static uint64_t hash_of(ObjectKind kind, const char *id) {
    return text_hash(id) + kind;
}

void known_add(Known *known, ObjectKind kind, const char *id) {
    uint8_t packed[ID_LENGTH / 2];
    if (known_has(known, kind, id))
        return;
    if (has_lasting_id(kind) && pack(id, packed)) {
        known->ids[slot_of(packed)].traits = 0;
        memcpy(known->ids[slot_of(packed)].id, packed, sizeof packed);
        known->ids[slot_of(packed)].kind = (uint8_t)kind;
    } else if (id) {
        known->hashes[hash_of(kind, id) % COUNT(known->hashes)] = hash_of(kind, id);
    }
}

/* The slot that holds @id, or KNOWN_SLOTS. */
static size_t find(const Known *known, ObjectKind kind, const char *id) {
    uint8_t packed[ID_LENGTH / 2];
    bool found = pack(id, packed) && known->ids[slot_of(packed)].kind == kind &&
                 memcmp(known->ids[slot_of(packed)].id, packed, sizeof packed) == 0;
    return found ? slot_of(packed) : KNOWN_SLOTS;
}

bool known_has(const Known *known, ObjectKind kind, const char *id) {
    return find(known, kind, id) < KNOWN_SLOTS;
}

void known_note(Known *known, const char *id, Trait trait, bool has) {
    size_t first = id ? find(known, OBJECT_CONTAINER, id) : 0, last = id ? first : KNOWN_SLOTS;
    for (size_t slot = first; slot <= last && slot < KNOWN_SLOTS; slot++)
        if (has != ((known->ids[slot].traits & trait) != 0))
            known->ids[slot].traits ^= (uint8_t)trait;
}

bool known_is(const Known *known, const char *id, Trait trait) {
    size_t slot = find(known, OBJECT_CONTAINER, id);
    return slot < KNOWN_SLOTS && (known->ids[slot].traits & trait);
}

bool known_had(const Known *known, ObjectKind kind, const char *id) {
    return known_has(known, kind, id) ||
           known->hashes[hash_of(kind, id) % COUNT(known->hashes)] == hash_of(kind, id);
}
