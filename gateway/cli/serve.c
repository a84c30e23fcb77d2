/* `container-gateway serve`. */
#include "common/system/files.h"
#include "gateway/cli/command.h"
#include "gateway/daemon/server.h"

#include <unistd.h>

static int run(Invocation *invocation) {
    Arena *arena = invocation->arena;
    if (!command_flag(invocation, "daemon"))
        return server_main(arena, &invocation->paths, &invocation->flags,
                           command_flag(invocation, "detached-by"));
    const char *said = NULL;
    int status = daemon_start(arena, &invocation->paths, &invocation->flags, STARTER_USER, &said);
    (void)file_write_all(STDERR_FILENO, bytes_of(said));
    return status;
}

static const Flag flags[] = {
    {"daemon", NULL, "run in the background, and return once listening"},
    {"detached-by", "STARTER", NULL}, /* how daemon_start runs it */
    {0},
};

const Command serve_command = {.name = "serve",
                               .summary = "Serve the project, or reload its running gateway",
                               .flags = flags,
                               .traits = COMMAND_SERVE_FLAGS,
                               .run = run};
