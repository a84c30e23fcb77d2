#include "common/base/moment.h"

#include "common/base/text.h"

#include <stdlib.h>
#include <time.h>

static const char *read_number(const char *text, double *number) {
    char *end = NULL;
    *number = strtod(text, &end);
    return end != text && end == text + strspn(text, TEXT_DIGITS ".") ? end : NULL;
}

static bool parse_duration(const char *text, double *seconds) {
    static const struct {
        const char *name;
        double seconds;
    } units[] = {{"ns", 1e-9}, {"us", 1e-6}, {"ms", 1e-3}, {"s", 1}, {"m", 60}, {"h", 3600}};
    *seconds = 0;
    do {
        double count = 0;
        text = read_number(text, &count);
        if (!text)
            return false;
        size_t unit = 0;
        while (unit < COUNT(units) && !text_starts(text, units[unit].name))
            unit++;
        if (unit == COUNT(units))
            return false;
        *seconds += count * units[unit].seconds;
        text += strlen(units[unit].name);
    } while (*text);
    return true;
}

static bool parse_timestamp(const char *text, double *moment) {
    struct tm parts = {.tm_isdst = -1}, zone = {0};
    const char *rest = strptime(text, "%Y-%m-%d", &parts);
    static const char *const optional[] = {"T%H", ":%M", ":%S"};
    for (size_t i = 0; i < COUNT(optional) && rest && *rest == *optional[i]; i++)
        rest = strptime(rest, optional[i], &parts);
    double fraction = 0;
    if (rest && *rest == '.')
        rest = read_number(rest, &fraction);
    if (!rest)
        return false;
    if (!*rest) {
        *moment = (double)mktime(&parts) + fraction;
        return true;
    }
    bool offset = *rest == '+' || *rest == '-';
    if (!text_equals(rest, "Z") && !(offset && text_equals(strptime(rest + 1, "%H:%M", &zone), "")))
        return false;
    int east = (zone.tm_hour * 60 + zone.tm_min) * (*rest == '-' ? -60 : 60);
    *moment = (double)(timegm(&parts) - east) + fraction;
    return true;
}

bool moment_parse(const char *text, double now, double *moment) {
    double ago = 0;
    if (text_equals(read_number(text, moment), ""))
        return true;
    if (!parse_duration(text, &ago))
        return parse_timestamp(text, moment);
    *moment = now - ago;
    return true;
}
