#include "gateway/cli/command.h"

#include "common/system/files.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

const char *command_flag(const Invocation *invocation, const char *name) {
    for (size_t i = invocation->flags.count; i--;)
        if (text_equals(invocation->flags.items[i].key, name))
            return invocation->flags.items[i].value;
    return NULL;
}

const char *command_find_paths(Invocation *invocation) {
    return paths_find(invocation->arena, command_flag(invocation, "project"),
                      command_flag(invocation, "run-dir"), &invocation->paths);
}

int command_print(const Text *text) {
    int error = text->arena->failed ? -ENOMEM : file_write_all(STDOUT_FILENO, text_bytes(text));
    if (error && error != -EPIPE)
        return log_fail(EXIT_FAILURE, "cannot write the output: %s", strerror(-error));
    return error ? EXIT_FAILURE : EXIT_SUCCESS;
}
