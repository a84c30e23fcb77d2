/* gateway/tar: the tar helper, `container-gateway-tar MODE NAME...`. It is a program of its own,
 * uses only common/, and shares only this header with the daemon, which owns its descriptors.
 *
 * The helper copies the archive on TAR_INPUT_FD to TAR_OUTPUT_FD, uncompressed, without
 * device nodes and with headers of its own making. It talks on standard input and output, in
 * strings that end with NUL.
 *
 *   helper, after the last entry   TAR_DONE, then for each NAME: TAR_PRESENT and its content, or
 *                                  TAR_ABSENT
 *   daemon, any number of times    TAR_IS_PLAIN PATH        answered by TAR_PRESENT or TAR_ABSENT
 *                                  TAR_APPEND NAME CONTENT
 *   daemon                         TAR_FINISH               answered by TAR_DONE and a note
 *
 * The note says what was left out, and may be empty. In place of TAR_DONE the helper may
 * send an HTTP status and a message, and exit. */
#pragma once

#define TAR_PROGRAM "container-gateway-tar"

#define TAR_MODE_CONTEXT "context"
/* The named files are left out of the copy, and nothing in it may lead outside it. */
#define TAR_MODE_IMAGE "image"
#define TAR_MODE_FILES "files"
/* For files that may land on the host: nothing in them gives a program further rights. */
#define TAR_MODE_HOST_FILES "host-files"
/* Nothing is copied. */
#define TAR_MODE_EXTRACT "extract"

#define TAR_DONE "done"
#define TAR_PRESENT "+"
#define TAR_ABSENT "-"
#define TAR_IS_PLAIN "plain" /* no part of the path is a link, device or pipe */
#define TAR_APPEND "append"
#define TAR_FINISH "finish"

enum {
    TAR_INPUT_FD = 3,
    TAR_OUTPUT_FD = 4,
    TAR_NAMES_MAX = 4,
    TAR_NAMED_SIZE_MAX = 1024 * 1024,
    TAR_OUTPUT_GIB_MAX = 64
};
