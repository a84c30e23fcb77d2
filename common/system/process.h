/* Lets a long-lived process drop what it inherited from the one that started it. */
#pragma once

#include <stdbool.h>

/* Closes every descriptor above standard error but @kept. */
void process_close_inherited(int kept);
/* Points @fd at the file @path, opened with @flags. */
bool process_redirect(int fd, const char *path, int flags);
/* Every signal unblocked, with its default action. */
void process_reset_signals(void);
/* Raises the soft limit on descriptors as far as it goes. */
void process_raise_file_limit(void);
