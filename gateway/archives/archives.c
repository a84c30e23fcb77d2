#include "gateway/archives/archives.h"

#include "gateway/archives/freezer.h"
#include "gateway/archives/helper.h"

#include <errno.h>
#include <stdlib.h>

int archives_open(Gateway *gateway) {
    Archives *archives = gateway->archives = calloc(1, sizeof *archives);
    if (!archives)
        return -ENOMEM;
    archives->helper_path = helper_find();
    archives->freezer = freezer_new(gateway);
    return archives->freezer ? 0 : -ENOMEM;
}
