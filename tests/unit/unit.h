/* Each unit test file defines add_tests; main.c runs them. */
#pragma once

#include "common/base/arena.h"

#include <check.h>

/* Fresh for each test. */
extern Arena *const test_arena;

void add_tests(TCase *tests);
