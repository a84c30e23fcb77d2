#include "tests/fuzz/http/splits.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    require_same_when_split(HTTP_REPLIES, (Bytes){(const char *)data, size});
    return 0;
}
