#include "policy/config/values.h"

#include "common/base/address.h"
#include "policy/flaws.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    MEBIBYTE = 1024 * 1024,
    NANO = 1000000000
};

static const char capabilities[] =
    "ALL AUDIT_CONTROL AUDIT_READ AUDIT_WRITE BLOCK_SUSPEND BPF CHECKPOINT_RESTORE CHOWN "
    "DAC_OVERRIDE "
    "DAC_READ_SEARCH FOWNER FSETID IPC_LOCK IPC_OWNER KILL LEASE LINUX_IMMUTABLE MAC_ADMIN "
    "MAC_OVERRIDE MKNOD NET_ADMIN NET_BIND_SERVICE NET_BROADCAST NET_RAW PERFMON SETFCAP SETGID "
    "SETPCAP SETUID SYSLOG SYS_ADMIN SYS_BOOT SYS_CHROOT SYS_MODULE SYS_NICE SYS_PACCT SYS_PTRACE "
    "SYS_RAWIO SYS_RESOURCE SYS_TIME SYS_TTY_CONFIG WAKE_ALARM";

const char *value_host_path(Arena *arena, const char *home, const char *text) {
    if (text_starts(text, "~/") || text_equals(text, "~"))
        return arena_format(arena, "%s%s", home, text + 1);
    return *text == '/' ? text : NULL;
}

const char *value_project_path(Arena *arena, const char *home, const char *text) {
    Strings parts = strings_split(arena, text, '/');
    if (strings_have(&parts, "..") || text_starts(text, "$HOME") || text_starts(text, "$PWD") ||
        text_starts(text, "${"))
        return NULL;
    return text_starts(text, "~/") ? value_host_path(arena, home, text) : text;
}

const char *value_word(Arena *arena, const char *home, const char *text) {
    (void)arena;
    (void)home;
    return strchr(text, ' ') ? NULL : text;
}

const char *value_capability(Arena *arena, const char *home, const char *text) {
    (void)home;
    char *name = arena_copy(arena, text);
    for (char *letter = name; *letter; letter++)
        *letter = (char)toupper((unsigned char)*letter);
    const char *bare = text_starts(name, "CAP_") ? name + strlen("CAP_") : name;
    return !strchr(bare, ' ') && text_among(bare, capabilities) ? bare : NULL;
}

const char *value_address(Arena *arena, const char *home, const char *text) {
    (void)home;
    return address_canonical(arena, text);
}

const char *value_flaw(Arena *arena, const char *home, const char *text) {
    (void)arena;
    (void)home;
    return flaw_named(text);
}

bool value_truth(const char *text, bool *truth) {
    static const char *const spellings[] = {"false", "true", "no", "yes", "off", "on"};
    for (size_t i = 0; i < COUNT(spellings); i++) {
        if (text_equals_folded(text, spellings[i])) {
            *truth = i % 2;
            return true;
        }
    }
    return false;
}

/* Powers of 1024 however they are spelled, as in `docker run --memory`. 0 if it is no unit. */
static double bytes_in(const char *unit) {
    static const char prefixes[] = "kmgt";
    const char *prefix = *unit ? strchr(prefixes, tolower((unsigned char)*unit)) : NULL;
    if (prefix)
        unit += tolower((unsigned char)unit[1]) == 'i' ? 2 : 1;
    if (*unit && !text_equals_folded(unit, "b"))
        return 0;
    return prefix ? (double)(INT64_C(1) << (10 * (prefix - prefixes + 1))) : 1;
}

bool value_limit(const char *text, Unit unit, int64_t *limit) {
    static const int64_t least[] = {
        [UNIT_COUNT] = 1, [UNIT_BYTES] = INT64_C(6) * MEBIBYTE, [UNIT_CPUS] = NANO / 100};
    static const double most = 1e15; /* a double is exact up to here */
    *limit = 0;
    if (text_equals_folded(text, "none"))
        return true;
    char *rest = NULL;
    double number = strtod(text, &rest);
    size_t digits = strspn(text, unit == UNIT_COUNT ? TEXT_DIGITS : TEXT_DIGITS ".");
    if (!digits || rest != text + digits || (*rest && unit != UNIT_BYTES))
        return false;
    if (unit != UNIT_COUNT)
        number *= unit == UNIT_BYTES ? bytes_in(rest + (*rest == ' ')) : (double)NANO;
    if (number > most)
        return false;
    *limit = (int64_t)(number + 1.0 / 4); /* 0.29 * NANO falls just short of its integer */
    return *limit >= least[unit];
}

const char *value_show_limit(Arena *arena, Unit unit, int64_t limit) {
    if (!limit)
        return "none";
    if (unit == UNIT_BYTES && limit % MEBIBYTE == 0) {
        bool whole = limit / MEBIBYTE % 1024 == 0;
        return arena_format(arena, "%" PRId64 "%c", limit / MEBIBYTE / (whole ? 1024 : 1),
                            whole ? 'g' : 'm');
    }
    if (unit == UNIT_CPUS)
        return arena_format(arena, "%.15g", (double)limit / (double)NANO);
    return arena_format(arena, "%" PRId64, limit);
}
