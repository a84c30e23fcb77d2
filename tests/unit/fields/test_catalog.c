#include "common/system/files.h"
#include "policy/rules/catalog.h"
#include "tests/unit/unit.h"

#include <fcntl.h>
#include <string.h>

START_TEST(every_rule_and_trouble_has_a_whole_entry) {
    for (int i = 1; i < RULE_COUNT + TROUBLE_COUNT; i++) {
        CatalogEntry entry =
            i < RULE_COUNT ? catalog_rule((Rule)i) : catalog_trouble((Trouble)(i - RULE_COUNT));
        ck_assert_msg(entry.name && entry.cause && entry.fix, "entry %d is incomplete", i);
        ck_assert_ptr_eq(catalog_find(entry.name).cause, entry.cause);
    }
    ck_assert_str_eq(catalog_find("Cap-Add").name, "cap-add");
    ck_assert_ptr_null(catalog_find("no-such-rule").name);
}
END_TEST

START_TEST(the_committed_page_is_the_catalog) {
    Bytes committed;
    Text page = {.arena = test_arena};
    catalog_write_page(&page);
    ck_assert_int_eq(file_read(test_arena, AT_FDCWD, TESTS_DIRECTORY "/../" CATALOG_PAGE, 0,
                               SIZE_MAX, &committed),
                     0);
    ck_assert_msg(strcmp(committed.data, text_string(&page)) == 0,
                  "run: container-gateway explain --markdown >" CATALOG_PAGE);
    ck_assert(strstr(committed.data, "\n## Docker / Podman command fails with a socket error\n"));
}
END_TEST

static const struct {
    const char *output, *name;
} outputs[] = {
    {"docker: Error response from daemon: container-gateway: cap-add: x; see " CATALOG_LINK,
     "cap-add"},
    {"container-gateway: newer-rule: x; see " CATALOG_LINK, "gateway-refusal"},
    {"permission denied while trying to connect to the Docker daemon socket at unix:///x/d.sock: "
     "dial unix /x/d.sock: socket: operation not permitted",
     "socket-forbidden"},
    {"Cannot connect to Podman.\nError: dial unix /run/podman/podman.sock: connect: no such file "
     "or directory",
     "socket-missing"},
    {"Cannot connect to the Docker daemon at unix:///var/run/docker.sock.", "cannot-connect"},
    {"Error: failed to read identity \"/u/machine\": operation not permitted", "machine-identity"},
    {"docker: unknown command: docker compose", "compose-missing"},
    {"ls: docker.sock\ncat: notes: No such file or directory", NULL},
    {"", NULL},
};

START_TEST(errors_are_recognised) {
    ck_assert_pstr_eq(catalog_recognise(test_arena, outputs[_i].output).name, outputs[_i].name);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, every_rule_and_trouble_has_a_whole_entry);
    tcase_add_test(tests, the_committed_page_is_the_catalog);
    tcase_add_loop_test(tests, errors_are_recognised, 0, COUNT(outputs));
}
