#include "policy/buildkit/outputs.h"

#include "policy/images/reference.h"

/* These write through the session, so on the client's side of the sandbox. */
#define CLIENT_EXPORTERS "local tar oci docker"
#define STORE_EXPORTERS "moby image"
#define STORE_ATTRIBUTES                                                                           \
    "attestation-inline buildinfo buildinfo-attrs compression compression-level context "          \
    "force-compression name name-canonical oci-artifact oci-mediatypes prefer-image-digest "       \
    "prefer-nondist-layers push push-by-digest registry.insecure rewrite-timestamp "               \
    "source-date-epoch store unpack"

static bool refuse_insecure(Judge *judge) {
    return judge_refuse(judge, RULE_DENIED_BUILD_PARAMETER,
                        "registry.insecure turns off TLS for the engine; leave it out");
}

static bool judge_names(Judge *judge, Rpc *rpc, const char *list, bool push) {
    Strings names = strings_split(judge->arena, list, ',');
    for (size_t i = 0; i < names.count; i++) {
        ImageName name;
        if (!reference_judge(judge, names.items[i], &name))
            return false;
        if (name.digest)
            return judge_refuse(judge, RULE_IMAGE_REFERENCE,
                                "a build cannot be named %s; use a tag, not a digest",
                                names.items[i]);
        const char *tag = reference_full(judge->arena, &name);
        if (!rpc_need(judge, push ? &rpc->tags_by_engine : &rpc->tags, tag) ||
            (push && !rpc_need(judge, &rpc->pushes, tag)))
            return false;
    }
    return true;
}

static bool judge_store_exporter(Judge *judge, Rpc *rpc, Attributes attributes) {
    for (size_t i = 0; i < *attributes.count; i++) {
        const char *key = (*attributes.items)[i]->key;
        if (!text_among(key, STORE_ATTRIBUTES) && !text_starts(key, "annotation") &&
            !attributes_judge_unknown(judge, "output option", key))
            return false;
    }
    if (attributes_flag(attributes, "registry.insecure"))
        return refuse_insecure(judge);
    bool push = attributes_flag(attributes, "push");
    const char *names = wire_text(attributes_get(attributes, "name"));
    if (*names && !judge_names(judge, rpc, names, push))
        return false;
    /* A build lasts as long as the client likes, and by its end a tag may be the user's. */
    if (!push) {
        rpc->stores_image = true;
        attributes_remove(attributes, "name");
        attributes_remove(attributes, "store");
    }
    return true;
}

static bool judge_exporter(Judge *judge, Rpc *rpc, const char *type, Attributes attributes) {
    if (!attributes_settle(judge, attributes))
        return false;
    if (text_among(type, STORE_EXPORTERS))
        return judge_store_exporter(judge, rpc, attributes);
    return text_among(type, CLIENT_EXPORTERS) ||
           judge_refuse(judge, RULE_DENIED_BUILD_PARAMETER,
                        "the output type \"%s\" is not known; use image, local, tar, oci or docker",
                        wire_text(type));
}

bool outputs_judge_cache(Judge *judge, Strings *needs, const char *type, const char *image,
                         bool insecure) {
    if (text_among(type, "inline local"))
        return true;
    if (!text_equals(type, "registry"))
        return judge_refuse(judge, RULE_DENIED_BUILD_PARAMETER,
                            "with the cache type \"%s\" the engine connects from the host, perhaps "
                            "with its own credentials; use inline, local or registry",
                            wire_text(type));
    return insecure ? refuse_insecure(judge) : rpc_need(judge, needs, wire_text(image));
}

static bool judge_caches(Judge *judge, Strings *needs, Wire__Target **caches, size_t count) {
    for (size_t i = 0; i < count; i++) {
        Attributes attributes = ATTRIBUTES(caches[i], attributes);
        if (!attributes_settle(judge, attributes) ||
            !outputs_judge_cache(judge, needs, caches[i]->type, attributes_get(attributes, "ref"),
                                 attributes_flag(attributes, "registry.insecure")))
            return false;
    }
    return true;
}

bool outputs_judge_caches(Judge *judge, Rpc *rpc, const Wire__Caches *caches) {
    for (size_t i = 0; i < caches->n_old_imports; i++)
        if (!rpc_need(judge, &rpc->pulls, caches->old_imports[i]))
            return false;
    return judge_caches(judge, &rpc->pulls, caches->imports, caches->n_imports) &&
           judge_caches(judge, &rpc->pushes, caches->exports, caches->n_exports);
}

/* The reply names only the last image, and the gateway needs the stored one. The session knows
 * exporters by their position, so that one is repeated at the end rather than moved. */
static void report_stored_image(Arena *arena, Wire__Build *build) {
    Wire__Target *stored = NULL;
    bool is_last = true;
    for (size_t i = 0; i < build->n_exporters; i++) {
        Wire__Target *exporter = build->exporters[i];
        if (text_among(exporter->type, "local tar"))
            continue;
        is_last = text_among(exporter->type, STORE_EXPORTERS) &&
                  !attributes_flag(ATTRIBUTES(exporter, attributes), "push");
        stored = is_last ? exporter : stored;
    }
    if (!stored || is_last)
        return;
    size_t size = build->n_exporters * sizeof(Wire__Target *);
    Wire__Target **exporters = arena_grow(arena, build->exporters, size, size + sizeof *exporters);
    if (!exporters)
        return;
    exporters[build->n_exporters++] = stored;
    build->exporters = exporters;
}

bool outputs_judge(Judge *judge, Rpc *rpc, Wire__Build *build) {
    /* Clients send their first exporter in both forms, and the engine's age decides. */
    if (!*wire_text(build->old_exporter))
        build->n_old_exporter_attributes = 0;
    else if (!judge_exporter(judge, rpc, build->old_exporter,
                             ATTRIBUTES(build, old_exporter_attributes)))
        return false;
    for (size_t i = 0; i < build->n_exporters; i++)
        if (!judge_exporter(judge, rpc, build->exporters[i]->type,
                            ATTRIBUTES(build->exporters[i], attributes)))
            return false;
    report_stored_image(judge->arena, build);
    return !build->caches || outputs_judge_caches(judge, rpc, build->caches);
}
