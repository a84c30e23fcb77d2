/* gateway/cli: the commands. It may use every other layer. A command's memory is one arena, which
 * is freed when it returns. */
#pragma once

/* Parses the command line and runs the command that it names. Gives the exit status. */
int command_main(int argc, char **argv);
