/* The catalog's entries for errors that are not a rule's refusal. */
#include "policy/rules/entries.h"

#define APPLY_SETTINGS "`container-gateway settings --apply .claude/settings.local.json`"

static const CatalogEntry troubles[TROUBLE_COUNT] = {
    [TROUBLE_REFUSED] =
        {.name = "gateway-refusal",
         .symptom = "The client prints `container-gateway: RULE: DETAIL` and a link to this page.",
         .cause = "The gateway works, and its policy refuses this request.",
         .fix = "Do what DETAIL says. `container-gateway explain RULE` gives the reason.",
         .signs = {"container-gateway: *sandbox-troubleshooting.md#docker--podman"}},
    [TROUBLE_PORT_NOT_ALLOWED] =
        {.name = "port-not-allowed",
         .symptom = "On Linux, the error asks for an entry in `sandbox.network.allowedDomains`.",
         .cause = "The Linux sandbox forbids unix sockets, so clients reach the gateway through "
                  "one loopback port, and the settings do not allow that port.",
         .fix = "Ask the user to run " APPLY_SETTINGS " outside the sandbox and to restart the "
                "agent.",
         .signs = {"container-gateway: *allowedDomains"}},
    [TROUBLE_NO_ENGINE] =
        {.name = "no-engine",
         .symptom = "The gateway answers 502, saying that it finds no engine.",
         .cause = "Docker or Podman is not installed or not running, or its socket is in an "
                  "unusual place.",
         .fix = "Ask the user to start the engine (Docker Desktop, `systemctl start docker` or "
                "`podman machine start`), or to name its socket with `--docker-socket` or "
                "`--podman-socket`. The gateway finds it without a restart.",
         .signs = {"container-gateway: no *engine"}},
    [TROUBLE_MACHINE_IDENTITY] =
        {.name = "machine-identity",
         .symptom = "`podman` cannot read the identity file of its machine.",
         .cause = "Without `CONTAINER_HOST`, `podman` connects to its machine over SSH, with a key "
                  "that the sandbox hides.",
         .fix = "Run `eval \"$(container-gateway env)\"`, so that `podman` uses the gateway and "
                "needs no key. Keep the key hidden: it opens the real engine.",
         .signs = {"failed to read identity", "podman/machine*operation not permitted",
                   "podman/machine*permission denied"}},
    [TROUBLE_COMPOSE_MISSING] =
        {.name = "compose-missing",
         .symptom = "`docker: unknown command: docker compose`, or the same for `buildx`.",
         .cause = "The plugin is not installed, or lies in `~/.docker/cli-plugins`, which the "
                  "sandbox may not read.",
         .fix = "Ask the user to install the plugin, or to add `~/.docker/cli-plugins` to "
                "`sandbox.filesystem.allowRead`. The rest of `~/.docker` holds credentials and "
                "must stay hidden.",
         .signs = {"unknown command: docker compose", "unknown command: docker buildx",
                   "'compose' is not a docker command", "'buildx' is not a docker command"}},
    [TROUBLE_SOCKET_FORBIDDEN] =
        {.name = "socket-forbidden",
         .symptom = "`dial unix ...: operation not permitted`. Docker starts the line with "
                    "`permission denied`, but group membership is not the cause.",
         .cause = "The sandbox blocks the socket. Either the client is aimed at the real engine, "
                  "or the settings do not allow the way to the gateway.",
         .fix = "Ask the user to run " APPLY_SETTINGS " outside the sandbox and to restart the "
                "agent. Never allow the engine's own socket.",
         .signs = {"docker*dial unix*operation not permitted",
                   "podman*dial unix*operation not permitted",
                   "docker.sock*operation not permitted", "podman.sock*operation not permitted",
                   "connect EPERM*docker.sock", "permission denied*connect to the docker"}},
    [TROUBLE_SOCKET_MISSING] =
        {.name = "socket-missing",
         .symptom = "`dial unix ...: no such file or directory`.",
         .cause = "The gateway is not running for this project, or `DOCKER_HOST` or "
                  "`CONTAINER_HOST` names another path.",
         .fix = "Ask the user to run `container-gateway serve --daemon` in the project, outside "
                "the sandbox. `container-gateway env` prints the right variables.",
         .signs = {"docker.sock*no such file or directory", "podman.sock*no such file or directory",
                   "api.sock*no such file or directory", "connect ENOENT*docker.sock"}},
    [TROUBLE_CANNOT_CONNECT] =
        {.name = "cannot-connect",
         .symptom = "`Cannot connect to the Docker daemon` or `Cannot connect to Podman`.",
         .cause = "Nothing listens where the client looks: the gateway has stopped, or the "
                  "variables do not point at it.",
         .fix = "Run `container-gateway doctor`. If the gateway has stopped, ask the user to run "
                "`container-gateway serve --daemon` in the project, outside the sandbox.",
         .signs = {"cannot connect to the docker daemon", "failed to connect to the docker API",
                   "cannot connect to podman", "unable to connect to podman",
                   "could not find a working container runtime",
                   "container-gateway: the gateway does not listen",
                   "container-gateway: *did not prove to be"}},
    [TROUBLE_RELATIVE_URL] =
        {.name = "relative-url",
         .symptom = "The gateway runs, yet no client connects, and the variable starts `unix://.`.",
         .cause = "Clients do not resolve a relative `unix://` URL against the project.",
         .fix = "Use the absolute `unix:///` URLs that `container-gateway env` prints."},
    [TROUBLE_ENGINE_EXPOSED] =
        {.name = "engine-exposed",
         .symptom = "Containers work, but `container-gateway doctor` reports a setting.",
         .cause = "The settings let the agent go round the gateway: they allow an engine's socket "
                  "or all unix sockets, run `docker` or `podman` outside the sandbox, or open all "
                  "of `~/.docker`.",
         .fix = "Remove that setting. `container-gateway settings` prints all that is needed."},
};

CatalogEntry catalog_trouble(Trouble trouble) {
    return troubles[trouble];
}
