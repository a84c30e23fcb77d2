/* An import lasts as long as the client likes, so it holds no lock. Instead the project cannot
 * remove or rename the volume meanwhile, which keeps its name from changing hands. */
#include "gateway/archives/upload.h"
#include "gateway/objects/handlers.h"
#include "gateway/objects/objects.h"
#include "policy/flaws.h"

typedef struct Import {
    Objects *objects;
    const char *volume;
    struct Import *next;
} Import;

bool volume_is_busy(const Gateway *gateway, const char *name) {
    const Import *import = gateway->objects->imports;
    while (import && !text_equals(import->volume, name))
        import = import->next;
    return import != NULL;
}

bool volume_require_idle(Exchange *exchange) {
    const Request *request = &exchange->request;
    return request->route->object != OBJECT_VOLUME ||
           !volume_is_busy(exchange->gateway, request->name) ||
           judge_fail(&exchange->judge, 409,
                      "an archive is being imported into the volume %s; let that finish first",
                      request->name);
}

static bool import_begin(Import *import, Exchange *exchange) {
    Objects *objects = exchange->gateway->objects;
    SCOPED(task_unlock) TaskLock *held = task_lock(&objects->names_lock);
    if (!ownership_resolve_route(exchange, NULL))
        return false;
    *import = (Import){objects, exchange->request.name, objects->imports};
    objects->imports = import;
    return true;
}

static void import_end(Import *import) {
    if (!import->objects)
        return;
    Import **link = &import->objects->imports;
    while (*link != import)
        link = &(*link)->next;
    *link = import->next;
}

bool handle_volume_import(Exchange *exchange) {
    SCOPED(import_end) Import import = {0};
    Reply reply;
    /* A volume of the user's may be a folder of the host. */
    return flaw_admit(&exchange->judge, FLAW_VOLUME_IMPORT,
                      "unpack it with tar in a container that mounts the volume") &&
           import_begin(&import, exchange) &&
           upload_forward(exchange, exchange->shared ? TAR_MODE_HOST_FILES : TAR_MODE_FILES,
                          &reply) &&
           exchange_answer(exchange, &reply);
}
