/* Each unit test file defines add_tests; main.c runs them. */
#pragma once

#include "policy/base/arena.h"

#include <check.h>

/* Fresh for each test. */
extern Arena *const test_arena;

void add_tests(TCase *tests);
