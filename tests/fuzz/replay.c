/* Runs a fuzz target over the corpus directory named last, in builds without libFuzzer. */
#include "common/system/files.h"
#include "tests/fuzz/fuzz.h"

#include <dirent.h>

int main(int argc, char **argv) {
    DIR *corpus = opendir(argv[argc - 1]);
    REQUIRE(corpus);
    size_t inputs = 0;
    for (const struct dirent *entry; (entry = readdir(corpus));) {
        if (entry->d_name[0] == '.')
            continue;
        SCOPED(arena_deinit) Arena arena = {0};
        Bytes input;
        REQUIRE(file_read(&arena, dirfd(corpus), entry->d_name, 0, SIZE_MAX, &input) == 0);
        LLVMFuzzerTestOneInput((const uint8_t *)input.data, input.length);
        inputs++;
    }
    closedir(corpus);
    printf("%zu inputs replayed\n", inputs);
    return inputs ? EXIT_SUCCESS : EXIT_FAILURE;
}
