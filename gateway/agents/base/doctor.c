#include "gateway/agents/base/doctor.h"

void doctor_fail(Doctor *doctor, const char *name, const char *detail, const char *fix) {
    Arena *arena = doctor->arena;
    Json *check = json_push(doctor->checks, json_new(arena, JSON_OBJECT));
    json_set_string(arena, check, "name", name);
    json_set(check, "ok", json_new_bool(arena, !fix));
    json_set_string(arena, check, "detail", text_printable(arena, detail));
    json_set_string(arena, check, "fix", fix);
}

void doctor_pass(Doctor *doctor, const char *name, const char *detail) {
    doctor_fail(doctor, name, detail, NULL);
}
