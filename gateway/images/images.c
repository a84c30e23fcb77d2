#include "gateway/images/images.h"

#include "gateway/images/store.h"

#include <errno.h>
#include <stdlib.h>

int images_open(Gateway *gateway) {
    gateway->images = calloc(1, sizeof *gateway->images);
    if (!gateway->images)
        return -ENOMEM;
    return ledger_file_open(&gateway->images->file, gateway->state_directory);
}

void images_close(Gateway *gateway) {
    if (gateway->images)
        ledger_file_save(&gateway->images->file);
}
