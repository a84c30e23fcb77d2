#include "gateway/handlers/images/build_output.h"

#include "gateway/images/tags.h"
#include "policy/images/reference.h"

#include <string.h>

enum {
    /* The messages that name an image are shorter; longer ones pass as they come. */
    SHORT_LINE_MAX = 256
};

typedef struct {
    Exchange *exchange;
    char line[SHORT_LINE_MAX];
    size_t length;
    bool in_long_line;
    /* Scripts take the last line of `podman build` for the image's ID. So a line that may be the ID
     * is held back until the gateway has added its own. */
    char held[SHORT_LINE_MAX];
    size_t held_length;
    char id[IMAGE_ID_LENGTH + 1];
    bool failed;
} Output;

static void release_held(Output *output, Text *out) {
    text_add_bytes(out, (Bytes){output->held, output->held_length});
    output->held_length = 0;
}

/* The start of a line, or all of a short one. */
static void take_line(Output *output, Text *out) {
    Bytes line = {output->line, output->length};
    output->length = 0;
    output->failed |= line.length > strlen("{\"error") && !memcmp(line.data, "{\"error", 7);
    const Json *message = output->in_long_line ? NULL : json_parse_reply(out->arena, line);
    const char *id = progress_image_id(out->arena, message);
    release_held(output, out);
    if (id && *id)
        memcpy(output->id, id, sizeof output->id);
    if (id && output->exchange->request.dialect == DIALECT_LIBPOD) {
        memcpy(output->held, line.data, line.length);
        output->held_length = line.length;
    } else {
        text_add_bytes(out, line);
    }
}

static bool pass_piece(Output *output, Bytes piece) {
    SCOPED(arena_deinit) Arena arena = {0};
    Text out = {.arena = &arena};
    for (size_t i = 0; i < piece.length; i++) {
        bool ends = piece.data[i] == '\n';
        if (output->in_long_line) {
            text_add_char(&out, piece.data[i]);
            output->in_long_line = !ends;
            continue;
        }
        output->line[output->length++] = piece.data[i];
        output->in_long_line = !ends && output->length == sizeof output->line;
        if (ends || output->in_long_line)
            take_line(output, &out);
    }
    return !arena.failed && (!out.length || exchange_write(output->exchange, text_bytes(&out)));
}

static void name_image(const Output *output, const BuildQuery *query, const Strings *bases,
                       Text *out) {
    Exchange *exchange = output->exchange;
    Context *context = &exchange->context;
    Strings tags = {0};
    if (*output->id)
        tags_adopt(context, &(Adoption){.id = output->id,
                                        .texts = &query->tags,
                                        .tags = &tags,
                                        .is_base = strings_have(bases, output->id),
                                        .by_buildkit = query->buildkit});
    else if (query->tags.count && !query->buildkit)
        judge_fail(&context->judge, 502, "the engine did not name the image that it built");
    exchange->outcome = tags.count ? strings_join(context->arena, &tags, " ")
                                   : arena_copy(context->arena, output->id);
    bool quiet = request_flag(&exchange->request, "q") || query->buildkit;
    for (size_t i = 0; !quiet && i < tags.count; i++) {
        const char *shown = context->engine->traits.local_short_names
                                ? tags.items[i]
                                : reference_familiar(tags.items[i]);
        text_add_bytes(
            out, progress_say(context->arena, "stream",
                              arena_format(context->arena, "Successfully tagged %s\n", shown)));
    }
    if (context->judge.verdict.status)
        text_add_bytes(out, progress_fail(context->arena, judge_message(&context->judge)));
}

bool build_output_relay(Exchange *exchange, const Reply *reply, const BuildQuery *query,
                        const Strings *bases) {
    Context *context = &exchange->context;
    Output output = {.exchange = exchange};
    Bytes piece;
    int result = 0;
    if (!exchange_begin(exchange, reply))
        return false;
    while ((result = http_read_body(&exchange->call->reader, &piece, WAIT_FOREVER)) > 0)
        if (!pass_piece(&output, piece))
            return false;
    if (result < 0)
        return context_engine_failed(context, result);
    Text out = {.arena = context->arena};
    if (output.length)
        take_line(&output, &out);
    if (!output.failed)
        name_image(&output, query, bases, &out);
    if (!context->judge.verdict.status)
        release_held(&output, &out);
    return !out.length || exchange_write(exchange, text_bytes(&out));
}
