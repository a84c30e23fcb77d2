/* The tar helper: see protocol.h. libarchive and its many libraries stay out of the daemon. */
#include "common/base/text.h"
#include "gateway/tar/copy.h"
#include "gateway/tar/protocol.h"
#include "gateway/tar/sandbox.h"

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

/* The daemon's next string. If it has gone, there is nothing left to do. */
static const char *read_string(ArchiveCopy *copy) {
    char *text = NULL;
    size_t size = 0;
    ssize_t length = getdelim(&text, &size, '\0', stdin);
    if (length <= 0 || text[length - 1])
        _exit(EXIT_FAILURE);
    const char *kept = arena_copy(&copy->arena, text);
    free(text);
    if (copy->arena.failed)
        copy_fail(503, "out of memory");
    return kept;
}

static void report(ArchiveCopy *copy) {
    const char *contents[TAR_NAMES_MAX] = {0};
    for (size_t i = 0; i < copy->name_count; i++)
        contents[i] = copy_content(copy, copy->names[i]);
    copy_send(TAR_DONE);
    for (size_t i = 0; i < copy->name_count; i++) {
        copy_send(contents[i] ? TAR_PRESENT : TAR_ABSENT);
        if (contents[i])
            copy_send(contents[i]);
    }
}

int main(int count, char **arguments) {
    if (count < 2 || count - 2 > TAR_NAMES_MAX ||
        !text_among(arguments[1], TAR_MODE_CONTEXT " " TAR_MODE_IMAGE " " TAR_MODE_FILES
                                                   " " TAR_MODE_HOST_FILES " " TAR_MODE_EXTRACT)) {
        (void)fputs(TAR_PROGRAM " is run by container-gateway\n", stderr);
        return 2;
    }
    (void)signal(SIGXFSZ, SIG_IGN);
    if (!sandbox_enter())
        copy_fail(500, "the tar helper cannot confine itself");
    ArchiveCopy copy = {.image = text_equals(arguments[1], TAR_MODE_IMAGE),
                        .extract = text_equals(arguments[1], TAR_MODE_EXTRACT),
                        .for_host = text_equals(arguments[1], TAR_MODE_HOST_FILES),
                        .names = arguments + 2,
                        .name_count = (size_t)count - 2};
    copy_open(&copy);
    copy_entries(&copy);
    report(&copy);
    for (const char *order; !text_equals(order = read_string(&copy), TAR_FINISH);) {
        const char *path = read_string(&copy);
        if (text_equals(order, TAR_APPEND))
            copy_append(&copy, path, read_string(&copy));
        else
            copy_send(copy_is_plain(&copy, path) ? TAR_PRESENT : TAR_ABSENT);
    }
    const char *note = copy_finish(&copy);
    copy_send(TAR_DONE);
    copy_send(note);
    _exit(EXIT_SUCCESS);
}
