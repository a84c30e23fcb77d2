/* Images, registries and builds. */
#include "policy/routes/images.h"

#include "policy/routes/build_keys.h"

static const QueryKey list_keys[] = {
    {"all", QUERY_BOOL},
    {"filters", QUERY_FILTERS},
    {"filter", QUERY_TEXT},
    {"digests", QUERY_BOOL},
    {"shared-size", QUERY_BOOL},
    {"manifests", QUERY_BOOL, DOCKER_API},
    {"identity", QUERY_BOOL, DOCKER_API},
    {0},
};

static const QueryKey inspect_keys[] = {
    {"size", QUERY_BOOL, PODMAN_APIS},
    {"manifests", QUERY_BOOL, DOCKER_API},
    {"platform", QUERY_TEXT, DOCKER_API},
    {0},
};

static const QueryKey detail_keys[] = {
    {"platform", QUERY_TEXT, DOCKER_API},
    {"whatrequires", QUERY_BOOL, LIBPOD_API},
    {"parent", QUERY_TEXT, LIBPOD_API},
    {"diffType", QUERY_TEXT, LIBPOD_API},
    {"type", QUERY_TEXT, DOCKER_API, .repeatable = true},
    {"statement", QUERY_BOOL, DOCKER_API},
    {0},
};

static const QueryKey save_keys[] = {
    {"names", QUERY_TEXT, DOCKER_STYLE_APIS, .repeatable = true},
    {"references", QUERY_TEXT, LIBPOD_API, .repeatable = true},
    {"platform", QUERY_TEXT, DOCKER_API, .repeatable = true},
    {"compress", QUERY_BOOL, LIBPOD_API},
    {"format", QUERY_TEXT, LIBPOD_API},
    {"ociAcceptUncompressedLayers", QUERY_BOOL, LIBPOD_API},
    {0},
};

static const QueryKey create_keys[] = {
    {"fromImage", QUERY_TEXT},
    {"fromSrc", QUERY_TEXT},
    {"repo", QUERY_TEXT},
    {"tag", QUERY_TEXT},
    {"platform", QUERY_TEXT},
    {"message", QUERY_TEXT},
    {"changes", QUERY_TEXT, .repeatable = true},
    {"retry", QUERY_NUMBER, PODMAN_COMPAT_API},
    {"retryDelay", QUERY_TEXT, PODMAN_COMPAT_API},
    {0},
};

static const QueryKey pull_keys[] = {
    {"reference", QUERY_TEXT},
    {"policy", QUERY_TEXT},
    {"quiet", QUERY_BOOL},
    {"pullProgress", QUERY_BOOL},
    {"compatMode", QUERY_BOOL},
    {"Arch", QUERY_TEXT},
    {"OS", QUERY_TEXT},
    {"Variant", QUERY_TEXT},
    {"tlsVerify", QUERY_BOOL},
    {"retry", QUERY_NUMBER},
    {"retrydelay", QUERY_TEXT},
    {.name = "allTags", .advice = "pull each tag by name"},
    {0},
};

static const QueryKey push_keys[] = {
    {"tag", QUERY_TEXT, DOCKER_STYLE_APIS},
    {"destination", QUERY_TEXT, PODMAN_APIS},
    {"platform", QUERY_TEXT, DOCKER_API},
    {"all", QUERY_BOOL, PODMAN_APIS},
    {"compress", QUERY_BOOL, PODMAN_APIS},
    {"compressionFormat", QUERY_TEXT, LIBPOD_API},
    {"compressionLevel", QUERY_NUMBER, LIBPOD_API},
    {"forceCompressionFormat", QUERY_BOOL, LIBPOD_API},
    {"format", QUERY_TEXT, PODMAN_APIS},
    {"removeSignatures", QUERY_BOOL, LIBPOD_API},
    {"quiet", QUERY_BOOL, LIBPOD_API},
    {"tlsVerify", QUERY_BOOL, PODMAN_APIS},
    {"retry", QUERY_NUMBER, LIBPOD_API},
    {"retryDelay", QUERY_TEXT, LIBPOD_API},
    {0},
};

static const QueryKey search_keys[] = {
    {"term", QUERY_TEXT},
    {"limit", QUERY_NUMBER},
    {"filters", QUERY_FILTERS},
    {"listTags", QUERY_BOOL, PODMAN_APIS},
    {"tlsVerify", QUERY_BOOL, PODMAN_APIS},
    {0},
};

static const QueryKey tag_keys[] = {
    {"repo", QUERY_TEXT, .first_wins_since = VERSION(2, 0, 0)},
    {"tag", QUERY_TEXT, .first_wins_since = VERSION(2, 0, 0)},
    {0},
};

static const QueryKey import_keys[] = {
    {"reference", QUERY_TEXT},
    {"changes", QUERY_TEXT, .repeatable = true},
    {"message", QUERY_TEXT},
    {"OS", QUERY_TEXT},
    {"Architecture", QUERY_TEXT},
    {"Variant", QUERY_TEXT},
    {.name = "URL", .advice = "the engine would read it on the host; send the archive itself"},
    {0},
};

static const QueryKey commit_keys[] = {
    {"container", QUERY_TEXT},
    {"repo", QUERY_TEXT},
    {"tag", QUERY_TEXT},
    {"author", QUERY_TEXT},
    {"comment", QUERY_TEXT},
    {"changes", QUERY_TEXT, .repeatable = true},
    {"pause", QUERY_BOOL},
    {"squash", QUERY_BOOL, PODMAN_APIS},
    {"format", QUERY_TEXT, LIBPOD_API},
    {"stream", QUERY_BOOL, LIBPOD_API},
    {0},
};

static const QueryKey load_keys[] = {
    {"quiet", QUERY_BOOL, DOCKER_STYLE_APIS},
    {"platform", QUERY_TEXT, DOCKER_API, .repeatable = true},
    {0},
};

static const QueryKey remove_keys[] = {
    {"force", QUERY_BOOL},
    {"noprune", QUERY_BOOL},
    {"ignore", QUERY_BOOL, PODMAN_APIS},
    {"platforms", QUERY_TEXT, DOCKER_API, VERSION(1, 50, 0), .repeatable = true},
    {"lookupManifest", QUERY_DENIED, PODMAN_APIS,
     .advice = "manifest lists are shared by all projects; remove images by tag"},
    {0},
};

static const QueryKey remove_many_keys[] = {
    {"images", QUERY_TEXT, .repeatable = true},
    {"all", QUERY_BOOL},
    {"force", QUERY_BOOL},
    {"noprune", QUERY_BOOL},
    {"ignore", QUERY_BOOL},
    {"lookupManifest", QUERY_DENIED, PODMAN_APIS,
     .advice = "manifest lists are shared by all projects; remove images by tag"},
    {0},
};

static const QueryKey prune_keys[] = {
    {"filters", QUERY_FILTERS},
    {"all", QUERY_BOOL, LIBPOD_API},
    {"external", QUERY_IGNORED, LIBPOD_API},
    {"buildcache", QUERY_IGNORED, LIBPOD_API},
    {0},
};

static const QueryKey build_prune_keys[] = {
    {"all", QUERY_IGNORED},
    {"filters", QUERY_IGNORED},
    {"keep-storage", QUERY_IGNORED},
    {"reserved-space", QUERY_IGNORED},
    {"max-used-space", QUERY_IGNORED},
    {"min-free-space", QUERY_IGNORED},
    {0},
};

static const QueryKey cancel_keys[] = {
    {"id", QUERY_TEXT},
    {0},
};

#define IMAGE_ROUTE(verbs, pattern, which)                                                         \
    .methods = (verbs), .path = (pattern), .action = ACTION_IMAGE, .variant = (which)

enum {
    NAMED = ROUTE_SLASHED_NAME,
    WRITES = ROUTE_CHANGES | ROUTE_PATIENT,
};

const Route image_routes[] = {
    {.path = "images/scp/*",
     .advice = "it opens SSH connections from the host; use `save` and `load`"},
    {.path = "local/*", .advice = "it reads paths of the host; send the files with the request"},
    {.path = "manifests*",
     .advice = "manifest lists are shared by all projects and can name host files; build and push "
               "single images"},
    {.path = "artifacts*",
     .advice = "the artifact store is shared by all projects; put the files in an image"},

    {IMAGE_ROUTE("GET", "images/json", IMAGE_READ), .query = list_keys},
    {IMAGE_ROUTE("GET", "images/get", IMAGE_READ),
     .flags = ROUTE_DOCKER_ONLY | ROUTE_PATIENT | ROUTE_DOWNLOAD, .query = save_keys},
    {IMAGE_ROUTE("GET", "images/export", IMAGE_READ),
     .flags = ROUTE_LIBPOD_ONLY | ROUTE_PATIENT | ROUTE_DOWNLOAD, .query = save_keys},
    {IMAGE_ROUTE("GET", "images/search", IMAGE_SEARCH), .flags = ROUTE_CREDENTIALS | ROUTE_PATIENT,
     .query = search_keys},
    {IMAGE_ROUTE("GET", "images/{}/json", IMAGE_READ), .flags = NAMED, .query = inspect_keys},
    {IMAGE_ROUTE("GET", "images/{}/get", IMAGE_READ),
     .flags = NAMED | ROUTE_PATIENT | ROUTE_DOWNLOAD, .query = save_keys},
    {IMAGE_ROUTE("GET", "images/{}/history", IMAGE_READ), .flags = NAMED, .query = detail_keys},
    {IMAGE_ROUTE("GET", "images/{}/attestations", IMAGE_READ), .flags = NAMED | ROUTE_DOCKER_ONLY,
     .query = detail_keys},
    {IMAGE_ROUTE("GET", "images/{}/exists", IMAGE_READ), .flags = NAMED | ROUTE_LIBPOD_ONLY},
    {IMAGE_ROUTE("GET", "images/{}/tree", IMAGE_READ), .flags = NAMED | ROUTE_LIBPOD_ONLY,
     .query = detail_keys},
    {IMAGE_ROUTE("GET", "images/{}/changes", IMAGE_READ),
     .flags = NAMED | ROUTE_LIBPOD_ONLY | ROUTE_PATIENT, .query = detail_keys},
    {IMAGE_ROUTE("GET", "images/{}/resolve", IMAGE_READ), .flags = NAMED | ROUTE_LIBPOD_ONLY},
    {IMAGE_ROUTE("GET", "distribution/{}/json", IMAGE_DISTRIBUTION),
     .flags = NAMED | ROUTE_DOCKER_ONLY | ROUTE_CREDENTIALS},
    {IMAGE_ROUTE("POST", "auth", IMAGE_LOGIN), .body = BODY_AUTH},

    {IMAGE_ROUTE("POST", "images/create", IMAGE_CREATE),
     .flags = WRITES | ROUTE_DOCKER_ONLY | ROUTE_CREDENTIALS, .query = create_keys,
     .body = BODY_UPLOAD},
    {IMAGE_ROUTE("POST", "images/pull", IMAGE_PULL),
     .flags = WRITES | ROUTE_LIBPOD_ONLY | ROUTE_CREDENTIALS, .query = pull_keys},
    {IMAGE_ROUTE("POST", "images/import", IMAGE_IMPORT), .flags = WRITES | ROUTE_LIBPOD_ONLY,
     .query = import_keys, .body = BODY_UPLOAD},
    {IMAGE_ROUTE("POST", "images/load", IMAGE_LOAD), .flags = WRITES, .query = load_keys,
     .body = BODY_UPLOAD},
    {IMAGE_ROUTE("POST", "images/prune", IMAGE_PRUNE), .flags = WRITES, .query = prune_keys},
    {IMAGE_ROUTE("POST", "images/{}/push", IMAGE_PUSH), .flags = NAMED | WRITES | ROUTE_CREDENTIALS,
     .query = push_keys},
    {IMAGE_ROUTE("POST", "images/{}/tag", IMAGE_TAG), .flags = NAMED | ROUTE_CHANGES,
     .query = tag_keys},
    {IMAGE_ROUTE("POST", "images/{}/untag", IMAGE_UNTAG),
     .flags = NAMED | ROUTE_CHANGES | ROUTE_LIBPOD_ONLY, .query = tag_keys},
    {IMAGE_ROUTE("POST", "commit", IMAGE_COMMIT), .flags = WRITES, .query = commit_keys,
     .body = BODY_COMMIT},
    {IMAGE_ROUTE("DELETE", "images/remove", IMAGE_REMOVE_MANY), .flags = WRITES | ROUTE_LIBPOD_ONLY,
     .query = remove_many_keys},
    {IMAGE_ROUTE("DELETE", "images/{}", IMAGE_REMOVE), .flags = NAMED | WRITES,
     .query = remove_keys},

    {IMAGE_ROUTE("POST", "build", IMAGE_BUILD), .flags = WRITES | ROUTE_CREDENTIALS,
     .query = build_keys, .body = BODY_UPLOAD},
    {IMAGE_ROUTE("POST", "build/prune", IMAGE_BUILD_PRUNE), .flags = ROUTE_DOCKER_ONLY,
     .query = build_prune_keys},
    {IMAGE_ROUTE("POST", "build/cancel", IMAGE_BUILD_CANCEL), .flags = ROUTE_DOCKER_ONLY,
     .query = cancel_keys},
    {.methods = "POST", .path = "grpc", .action = ACTION_GRPC, .flags = ROUTE_DOCKER_ONLY},
    {.methods = "POST", .path = "session", .action = ACTION_SESSION, .flags = ROUTE_DOCKER_ONLY},
    {0},
};
