/* Exchanges two paths without rest. It runs in a container, for test_engine_flaws.py. */
#include <fcntl.h>
#include <stdio.h>

int main(int count, char **words) {
    while (count == 3 && renameat2(AT_FDCWD, words[1], AT_FDCWD, words[2], RENAME_EXCHANGE) == 0)
        continue;
    return 1;
}
