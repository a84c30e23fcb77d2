#include "policy/buildkit/replies.h"

#include "policy/buildkit/attributes.h"
#include "policy/buildkit/names.h"

#include <inttypes.h>

static void list_blob(Arena *arena, Strings *blobs, const Wire__Blob *blob) {
    if (blob && blob->digest)
        strings_add(arena, blobs, blob->digest);
}

static void list_result(Arena *arena, Strings *blobs, const Wire__Result *result) {
    if (!result)
        return;
    list_blob(arena, blobs, result->old_image);
    for (size_t i = 0; i < result->n_attestations; i++)
        list_blob(arena, blobs, result->attestations[i]);
    for (size_t i = 0; i < result->n_images; i++)
        list_blob(arena, blobs, result->images[i]->image);
}

bool replies_show_event(Arena *arena, const Project *project, Bytes message, Bytes *frame,
                        Strings *blobs) {
    Wire__HistoryEvent *event =
        message_decode_reply(arena, &wire__history_event__descriptor, message);
    Wire__Record *record = event ? event->record : NULL;
    if (!record)
        return false;
    record->ref = names_build_for_client(arena, project, record->ref);
    if (!record->ref)
        return false;
    list_blob(arena, blobs, record->logs);
    list_blob(arena, blobs, record->trace);
    list_blob(arena, blobs, record->error);
    list_result(arena, blobs, record->result);
    for (size_t i = 0; i < record->n_results; i++)
        list_result(arena, blobs, record->results[i]->result);
    *frame = frame_encode(arena, &event->base);
    return true;
}

const char *replies_name_image(Arena *arena, Bytes message, const Strings *tags, Bytes *frame) {
    Wire__Built *built = message_decode_reply(arena, &wire__built__descriptor, message);
    if (!built)
        return NULL;
    Attributes facts = ATTRIBUTES(built, facts);
    /* With containerd's store, the engine reports a made-up name for an image without one. */
    if (tags->count) {
        attributes_remove(facts, "image.name");
        attributes_default(arena, facts, "image.name", strings_join(arena, tags, ","));
    }
    *frame = frame_encode(arena, &built->base);
    return attributes_get(facts, "containerimage.digest");
}

Bytes replies_progress_note(Arena *arena, const char *build, const char *text,
                            struct timespec now) {
    Wire__Time time = WIRE__TIME__INIT;
    time.has_seconds = time.has_nanoseconds = true;
    time.seconds = now.tv_sec;
    time.nanoseconds = (int32_t)now.tv_nsec;
    Wire__Vertex vertex = WIRE__VERTEX__INIT, *vertexes = &vertex;
    /* Progress displays tell steps apart by their digest. */
    vertex.digest =
        arena_format(arena, "sha256:%032" PRIx64 "%032" PRIx64, text_hash(build), text_hash(text));
    vertex.name = (char *)text;
    vertex.started = vertex.completed = &time;
    Wire__Progress progress = WIRE__PROGRESS__INIT;
    progress.n_vertexes = 1;
    progress.vertexes = &vertexes;
    return frame_encode(arena, &progress.base);
}
