#include "common/base/path.h"
#include "common/system/process.h"
#include "gateway/core/audit.h"
#include "gateway/daemon/server.h"
#include "gateway/daemon/services.h"
#include "gateway/state/keeper.h"
#include "gateway/state/lock.h"
#include "gateway/state/sessions.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    TICK = 1000, /* milliseconds between checks */
    CLOSE_WAIT = 1500,
    DAEMON_LOG_MAX = 1024 * 1024
};

static void close_gateway(void *data) {
    Server *server = data;
    services_close(&server->gateway);
    uv_stop(task_loop());
}

static void give_up_closing(uv_timer_t *timer) {
    log_say(LOG_WARNING, "leaving before all was tidied up; the next start finishes that");
    uv_stop(timer->loop);
}

static void stop(Server *server, const char *why) {
    SCOPED(arena_deinit) Arena arena = {0};
    server->stopping = true;
    service_manager_notify(&server->manager, "STOPPING=1");
    (void)lock_publish(&arena, server->lock, NULL);
    run_directory_close(&arena, &server->run, &server->roots);
    for (size_t i = 0; i < server->manager.socket_count; i++)
        listener_close(server->inherited[i]);
    server_announce(server, LOG_INFO, "stopping: %s", why);
    uv_timer_start(&server->timer, give_up_closing, CLOSE_WAIT, 0);
    if (task_start(close_gateway, server) < 0)
        uv_stop(task_loop());
}

static bool is_still(const char *path, const struct stat *was) {
    struct stat status;
    return stat(path, &status) == 0 && status.st_ino == was->st_ino && status.st_dev == was->st_dev;
}

/* Confinement and the lock are tied to the directories that were there at the start. */
static const char *lost_directory(const Server *server) {
    struct stat status;
    if (fstat(server->lock, &status) == 0 && !status.st_nlink)
        return "its state directory was removed";
    if (!is_still(server->paths.project.root, &server->project_file))
        return "the project was removed or replaced";
    if (!is_still(server->paths.runtime_directory, &server->runtime_file))
        return "its runtime directory was removed";
    return NULL;
}

static const char *reason_to_leave(Server *server) {
    uint64_t now = uv_now(task_loop());
    if (services_busy(&server->gateway)) {
        server->last_needed = now;
        return NULL;
    }
    const char *lost = lost_directory(server);
    if (lost || server->starter == STARTER_SERVICE)
        return lost;
    if (server->gateway.last_active > server->last_needed)
        server->last_needed = server->gateway.last_active;
    uint64_t timeout = server->options.idle_timeout;
    bool idle = timeout && now - server->last_needed >= timeout;
    if (!idle && server->starter != STARTER_HOOK)
        return NULL;
    SessionCount sessions = sessions_count(&server->paths);
    if (sessions.watched)
        return NULL;
    if (!idle)
        return sessions.unwatched ? NULL : "the last session has ended";
    SCOPED(arena_deinit) Arena arena = {0};
    sessions_forget(&arena, &server->paths);
    return "idle";
}

static void restore_sockets(Server *server) {
    if (run_directory_intact(&server->run) || lost_directory(server))
        return;
    SCOPED(arena_deinit) Arena arena = {0};
    const char *problem =
        run_directory_listen(&arena, &server->run, &server->roots, DIRECTORY_RECLAIM);
    if (!problem)
        server_announce(server, LOG_WARNING, "the sockets in %s were gone, and were made again",
                        server->paths.run_directory);
    else if (!server->run_broken)
        server_announce(server, LOG_ERROR, "%s; trying again each second", problem);
    server->run_broken = problem;
}

static void rotate_log(const Server *server) {
    struct stat status;
    if (fstat(STDERR_FILENO, &status) < 0 || status.st_size < DAEMON_LOG_MAX)
        return;
    SCOPED(arena_deinit) Arena arena = {0};
    const char *path = path_join(&arena, server->paths.state_directory, DAEMON_LOG);
    (void)rename(path, arena_format(&arena, "%s.1", path));
    (void)process_redirect(STDERR_FILENO, path, O_WRONLY | O_APPEND | O_CREAT);
}

static void check_health(Server *server) {
    const char *why = reason_to_leave(server);
    if (why) {
        stop(server, why);
        return;
    }
    restore_sockets(server);
    audit_refresh(server->gateway.audit);
    if (server->detached)
        rotate_log(server);
}

static void on_tick(uv_timer_t *timer) {
    check_health(timer->data);
}

static void on_signal(uv_signal_t *handle, int number) {
    Server *server = handle->data;
    if (server->stopping)
        return;
    if (number == SIGNAL_RELOAD) {
        server->last_needed = uv_now(handle->loop);
        server_reload(server);
        check_health(server); /* whoever asked expects the sockets to be there */
        server_publish(server);
    } else if (number == SIGNAL_RELEASE) {
        check_health(server);
    } else if (number == SIGNAL_PROBE) {
        server_probe(server);
    } else {
        stop(server, number == SIGINT ? "interrupted" : "asked to");
    }
}

int server_watch(Server *server) {
    static const int numbers[SERVER_SIGNALS] = {SIGTERM, SIGINT, SIGNAL_RELOAD, SIGNAL_RELEASE,
                                                SIGNAL_PROBE};
    uv_loop_t *loop = task_loop();
    int error = loop ? uv_timer_init(loop, &server->timer) : UV_ENOMEM;
    server->timer.data = server;
    for (size_t i = 0; !error && i < SERVER_SIGNALS; i++) {
        error = uv_signal_init(loop, &server->signals[i]);
        server->signals[i].data = server;
        if (!error)
            error = uv_signal_start(&server->signals[i], on_signal, numbers[i]);
    }
    return error;
}

_Noreturn void server_run(Server *server) {
    server->last_needed = uv_now(task_loop());
    uv_timer_start(&server->timer, on_tick, TICK, TICK);
    uv_run(task_loop(), UV_RUN_DEFAULT);
    keeper_stop(server->gateway.keeper);
    exit(EXIT_SUCCESS);
}
