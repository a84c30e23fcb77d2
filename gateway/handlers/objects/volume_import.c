/* Unpacks an archive into a volume. */
#include "gateway/handlers/objects/handlers.h"
#include "gateway/handlers/steps/upload.h"
#include "gateway/ownership/imports.h"
#include "policy/flaws.h"

bool judge_volume_import(Exchange *exchange) {
    return flaw_admit(&exchange->context.judge, FLAW_VOLUME_IMPORT,
                      "unpack it with tar in a container that mounts the volume");
}

bool handle_volume_import(Exchange *exchange) {
    SCOPED(import_end) Import import;
    import_begin(&import, exchange->context.gateway, exchange->request.name);
    task_unlock(&exchange->names_lock);
    /* A volume of the user's may be a folder of the host. */
    const char *mode = exchange->object.shared ? TAR_MODE_HOST_FILES : TAR_MODE_FILES;
    Reply reply;
    return upload_forward(exchange, mode, &reply) && exchange_answer(exchange, &reply);
}
