/* Walks every row of every table. */
#include "policy/fields/schema.h"
#include "policy/fields/tables.h"
#include "tests/unit/fields/trial.h"
#include "tests/unit/unit.h"

#include <ctype.h>

/* The rows that lead from the top of a body to one field, with the name taken from each. */
typedef struct {
    BodyKind kind;
    Place place;
    const Field *rows[WALK_DEPTH_MAX];
    const char *names[WALK_DEPTH_MAX];
    size_t depth, visited;
} Trail;

static Json *wrap(JsonType type, const char *key, Json *value) {
    Json *holder = json_new(test_arena, type);
    json_push(holder, value)->key = key;
    return holder;
}

static Json *in_shape(const Field *row, const char *key, Json *value) {
    if (row->shape == SHAPE_MAP_OF_LISTS || row->shape == SHAPE_LIST_OF_LISTS)
        value = wrap(JSON_ARRAY, NULL, value);
    if (row->shape == SHAPE_MAP || row->shape == SHAPE_MAP_OF_LISTS)
        return wrap(JSON_OBJECT, key, value);
    return row->shape == SHAPE_ONE ? value : wrap(JSON_ARRAY, NULL, value);
}

/* Judges a body in which @holder is the object that the trail's last field belongs to. */
static Trial *judge_holder(const Trail *trail, Json *holder) {
    for (size_t i = trail->depth - 1; i-- > 0;)
        holder = wrap(JSON_OBJECT, trail->names[i], in_shape(trail->rows[i], "key", holder));
    return trial_run(test_arena, trail->place, trail->kind, NULL, holder);
}

static void expect_rule(const Trail *trail, Json *holder, Rule rule) {
    const Trial *trial = judge_holder(trail, holder);
    ck_assert_msg(!trial->allowed && trial->judge.verdict.rule == rule, "%s: wanted %s, got %s",
                  trail->names[trail->depth - 1], rule_name(rule), judge_message(&trial->judge));
}

static const char *flip_case(const char *name) {
    char *flipped = arena_copy(test_arena, name);
    for (char *at = flipped; *at; at++)
        *at = (char)(islower((unsigned char)*at) ? toupper(*at) : tolower(*at));
    return flipped;
}

static void try_field(const Trail *trail) {
    const Field *row = trail->rows[trail->depth - 1];
    const char *name = trail->names[trail->depth - 1], *flipped = flip_case(name);

    Json *twice = wrap(JSON_OBJECT, name, json_new(test_arena, JSON_NULL));
    json_set(twice, flipped, json_new(test_arena, JSON_NULL));
    expect_rule(trail, twice, RULE_AMBIGUOUS_FIELD);

    Json *odd = json_new_string(test_arena, "odd"), *holder = NULL;
    if (row->type == FIELD_IGNORED || row->type == FIELD_DENIED) {
        holder = wrap(JSON_OBJECT, flipped, json_new_string(test_arena, ""));
        judge_holder(trail, holder);
        ck_assert_msg(!json_get_folded(holder, name), "%s is forwarded", name);
    } else {
        Json *wrong =
            row->type == FIELD_TEXT ? json_new_bool(test_arena, true) : json_clone(test_arena, odd);
        expect_rule(trail, wrap(JSON_OBJECT, flipped, in_shape(row, "key", wrong)), RULE_MALFORMED);
    }
    if (row->type == FIELD_DENIED || row->words) {
        ck_assert_msg(row->rule && row->advice && strchr(row->advice, ';'), "%s: no advice", name);
        expect_rule(trail, wrap(JSON_OBJECT, flipped, in_shape(row, "odd", odd)), row->rule);
    }
}

static void visit(Trail *trail, const Field *whole, const Field *table) {
    ck_assert_uint_lt(trail->depth, WALK_DEPTH_MAX - 1);
    for (const Field *row = table; row && row->names; row++) {
        if (row->type == FIELD_INLINE) {
            visit(trail, whole, row->members);
            continue;
        }
        Strings names = strings_split(test_arena, row->names, ' ');
        for (size_t i = 0; i < names.count; i++) {
            const char *spelling = NULL;
            ck_assert_msg(*names.items[i] && schema_find(whole, names.items[i], &spelling) == row,
                          "\"%s\" is empty, or hidden by another row", names.items[i]);
            trail->rows[trail->depth] = row;
            trail->names[trail->depth++] = names.items[i];
            try_field(trail);
            visit(trail, row->members, row->members);
            trail->depth--;
            trail->visited++;
        }
    }
}

START_TEST(every_field_folds_case_has_a_type_and_refuses_as_its_row_says) {
    Trail trail = {.place = (Place)_i};
    for (trail.kind = BODY_CONTAINER; trail.kind <= BODY_EXEC_REMOVE; trail.kind++) {
        const Field *table =
            body_fields(trail.kind, trail.place == ON_LIBPOD ? DIALECT_LIBPOD : DIALECT_DOCKER);
        visit(&trail, table, table);
    }
    ck_assert_uint_gt(trail.visited, 300);
}
END_TEST

START_TEST(no_host_field_passes_at_the_top_level) {
    const Field *tables[] = {docker_host_fields, docker_host_fields[0].members};
    for (const Field *row = tables[_i]; row->names; row++) {
        Strings names = strings_split(test_arena, row->names, ' ');
        for (size_t i = 0; *row->names && i < names.count; i++) {
            Trail trail = {.kind = BODY_CONTAINER, .names = {names.items[i]}, .depth = 1};
            Json *value = json_new_string(test_arena, "x");
            expect_rule(&trail, wrap(JSON_OBJECT, flip_case(names.items[i]), value),
                        text_equals(names.items[i], "Runtime") ? RULE_RUNTIME
                                                               : RULE_AMBIGUOUS_FIELD);
        }
    }
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, every_field_folds_case_has_a_type_and_refuses_as_its_row_says,
                        ON_DOCKER, ON_ROOTLESS);
    tcase_add_loop_test(tests, no_host_field_passes_at_the_top_level, 0, 2);
}
