#include "gateway/ownership/imports.h"

#include "gateway/ownership/state.h"

void import_begin(Import *import, Gateway *gateway, const char *volume) {
    *import = (Import){gateway->objects, volume, gateway->objects->imports};
    gateway->objects->imports = import;
}

void import_end(Import *import) {
    Import **link = &import->objects->imports;
    while (*link != import)
        link = &(*link)->next;
    *link = import->next;
}

bool import_is_running(const Gateway *gateway, const char *volume) {
    const Import *import = gateway->objects->imports;
    while (import && !text_equals(import->volume, volume))
        import = import->next;
    return import != NULL;
}

bool import_require_none(Context *context, const char *volume) {
    return !import_is_running(context->gateway, volume) ||
           judge_fail(&context->judge, 409,
                      "an archive is being imported into the volume %s; let that finish first",
                      volume);
}
