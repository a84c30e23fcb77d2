#include "gateway/tar/copy.h"

#include "common/base/path.h"
#include "common/system/files.h"
#include "gateway/tar/protocol.h"

#include <archive_entry.h>
#include <errno.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    BLOCK_SIZE = 128 * 1024,
    PATH_SIZE_MAX = 4096,
    SPARES_MAX = 256,
    LINK_HOPS_MAX = 8
};

typedef struct Kept {
    const char *path;
    const char *target; /* of a link, from the top of the archive */
    Text content;
    struct Kept *next;
} Kept;

void copy_send(const char *text) {
    if (file_write_all(STDOUT_FILENO, (Bytes){text, strlen(text) + 1}) < 0)
        _exit(EXIT_FAILURE);
}

void copy_fail(int status, const char *format, ...) {
    Arena arena = {0};
    va_list arguments;
    va_start(arguments, format);
    copy_send(arena_format(&arena, "%d", status));
    copy_send(arena_vformat(&arena, format, arguments));
    va_end(arguments);
    _exit(EXIT_FAILURE);
}

static const char *complaint(struct archive *archive) {
    const char *text = archive_error_string(archive);
    return text ? text : "it is damaged";
}

/* A warning is about a name's encoding. In the C locale its bytes are then kept as they are. */
static void check_input(const ArchiveCopy *copy, la_ssize_t result) {
    if (result < 0 && result != ARCHIVE_WARN)
        copy_fail(400, "the upload is not a whole tar archive: %s", complaint(copy->input));
}

static void check_output(const ArchiveCopy *copy, la_ssize_t result) {
    if (result >= 0 || result == ARCHIVE_WARN)
        return;
    int error = archive_errno(copy->output);
    if (error == EFBIG)
        copy_fail(413, "the archive unpacks to more than %d GiB", TAR_OUTPUT_GIB_MAX);
    if (error == ENOSPC || error == EDQUOT)
        copy_fail(507, "the disk of the gateway's state directory has no room for the archive");
    copy_fail(400, "the archive cannot be copied: %s", complaint(copy->output));
}

/* libarchive's own callbacks would stat the descriptors, which the sandbox forbids. */
static la_ssize_t read_block(struct archive *input, void *buffer, const void **block) {
    *block = buffer;
    ssize_t count = read(TAR_INPUT_FD, buffer, BLOCK_SIZE);
    if (count < 0)
        archive_set_error(input, errno, "%s", strerror(errno));
    return count;
}

/* An archive begins with a name, and the engines tell compression by the first bytes. */
static bool passes_for_compressed(const char *start, size_t size) {
    static const char *const signatures[] = {"\x1f\x8b\x08", "BZh", "\xfd\x37zXZ",
                                             "\x28\xb5\x2f\xfd"};
    enum {
        SIGNATURE_MAX = 5
    };
    bool passes = size < SIGNATURE_MAX || memcmp(start + 1, "\x2a\x4d\x18", 3) == 0; /* zstd too */
    for (size_t i = 0; !passes && i < COUNT(signatures); i++)
        passes = memcmp(start, signatures[i], strlen(signatures[i])) == 0;
    return passes;
}

static la_ssize_t write_block(struct archive *output, void *data, const void *block, size_t size) {
    ArchiveCopy *copy = data;
    if (!copy->begun && passes_for_compressed(block, size))
        copy_fail(403, "the archive's first name would make an engine take it for compressed; "
                       "put ./ before it");
    copy->begun = true;
    int error = file_write_all(TAR_OUTPUT_FD, (Bytes){block, size});
    if (error)
        archive_set_error(output, -error, "%s", strerror(-error));
    return error ? -1 : (la_ssize_t)size;
}

void copy_open(ArchiveCopy *copy) {
    void *buffer = arena_alloc(&copy->arena, BLOCK_SIZE);
    copy->input = archive_read_new();
    copy->output = archive_write_new();
    if (!buffer || !copy->input || !copy->output)
        copy_fail(503, "out of memory");
    archive_read_support_filter_gzip(copy->input);
    archive_read_support_filter_bzip2(copy->input);
    archive_read_support_filter_xz(copy->input);
    archive_read_support_filter_zstd(copy->input);
    archive_read_support_format_tar(copy->input);
    archive_read_support_format_empty(copy->input);
    archive_read_set_options(copy->input, "!mac-ext");
    archive_write_set_format_pax_restricted(copy->output);
    archive_write_set_options(copy->output, "hdrcharset=BINARY,xattrheader=SCHILY");
    archive_write_set_bytes_per_block(copy->output, BLOCK_SIZE);
    archive_write_set_bytes_in_last_block(copy->output, 1);
    check_output(copy, archive_write_open(copy->output, copy, NULL, write_block, NULL));
    check_input(copy, archive_read_open(copy->input, buffer, NULL, read_block, NULL));
}

static int compare(const void *left, const void *right) {
    return strcmp(left, right);
}

/* Whether the first @length bytes of @path, or a parent of them, are a special entry. */
static bool crosses_special(const ArchiveCopy *copy, const char *path, size_t length) {
    char part[PATH_SIZE_MAX + 1];
    for (size_t end = 1; copy->special && end <= length && end < sizeof part; end++) {
        if (end < length && path[end] != '/')
            continue;
        memcpy(part, path, end);
        part[end] = '\0';
        if (tfind(part, &copy->special, compare))
            return true;
    }
    return false;
}

bool copy_is_plain(const ArchiveCopy *copy, const char *path) {
    return !crosses_special(copy, path, strlen(path));
}

/* With `..` only at its start, and no link among its own parents, it ends where its text says. */
static bool link_stays_inside(Arena *arena, const char *path, const char *target) {
    const char *rest = target;
    while (text_starts(rest, "../"))
        rest += strlen("../");
    const char *end = path_clean(arena, path_join(arena, path_parent(arena, path), target));
    return *target != '/' && !strstr(rest, "..") && !text_starts(end, "..");
}

/* Gives @name as a clean path from the top of the archive. */
static const char *judge_name(const ArchiveCopy *copy, Arena *arena, const char *name) {
    if (!name || strlen(name) > PATH_SIZE_MAX)
        copy_fail(400, "the archive has a path that is missing or over %d bytes", PATH_SIZE_MAX);
    const char *path = path_clean(arena, name + strspn(name, "/"));
    const char *slash = strrchr(path, '/');
    if (text_equals(path, "..") || text_starts(path, "../") ||
        (slash && crosses_special(copy, path, (size_t)(slash - path))))
        copy_fail(403, "the archive's %s lies outside it or behind a link", name);
    return path;
}

static void remember(ArchiveCopy *copy, void **tree, const char *path) {
    if (!tsearch(arena_copy(&copy->arena, path), tree, compare))
        copy_fail(413, "the archive has too many links");
}

/* Gives the entry's clean path. */
static const char *judge_entry(ArchiveCopy *copy, Arena *arena, struct archive_entry *entry) {
    const char *name = archive_entry_pathname(entry), *path = judge_name(copy, arena, name);
    mode_t type = archive_entry_hardlink(entry) ? 0 : archive_entry_filetype(entry);
    if (type == AE_IFDIR || (type == AE_IFREG && !text_equals(path, ".")))
        return path;
    const char *target = type == AE_IFLNK ? archive_entry_symlink(entry) : NULL;
    if (text_equals(path, ".") ||
        (copy->image && !(target && link_stays_inside(arena, path, target))))
        copy_fail(403, "the archive's %s is a link or device that may lead outside it", name);
    remember(copy, &copy->special, path);
    return path;
}

/* Whether the entry is a device node, or a further name for one. */
static bool drop_device(ArchiveCopy *copy, Arena *arena, const char *path,
                        struct archive_entry *entry) {
    const char *original = archive_entry_hardlink(entry);
    mode_t type = archive_entry_filetype(entry);
    bool device = original
                      ? tfind(judge_name(copy, arena, original), &copy->devices, compare) != NULL
                      : type == AE_IFCHR || type == AE_IFBLK;
    if (device)
        remember(copy, &copy->devices, path);
    copy->devices_dropped += device;
    return device;
}

/* A directory's set-group-ID bit only chooses the group of new files. Attributes can hold
 * capabilities, so they go whole. */
static void drop_rights(ArchiveCopy *copy, struct archive_entry *entry) {
    bool directory = !archive_entry_hardlink(entry) && archive_entry_filetype(entry) == AE_IFDIR;
    mode_t rights = directory ? S_ISUID : S_ISUID | S_ISGID, mode = archive_entry_perm(entry);
    copy->rights_dropped += (mode & rights) || archive_entry_xattr_count(entry);
    archive_entry_set_perm(entry, mode & (mode_t)~rights);
    archive_entry_xattr_clear(entry);
}

static bool is_named(const ArchiveCopy *copy, const char *path) {
    for (size_t i = 0; i < copy->name_count; i++)
        if (text_equals(path, copy->names[i]))
            return true;
    return false;
}

/* Whether to keep this entry's content in case a named file turns out to be a link to it. */
static bool is_spare(ArchiveCopy *copy, const char *path, struct archive_entry *entry) {
    return copy->name_count && !copy->image && archive_entry_size(entry) <= TAR_NAMED_SIZE_MAX &&
           (strcasestr(path_name(path), "dockerfile") ||
            strcasestr(path_name(path), "containerfile")) &&
           copy->spare_count++ < SPARES_MAX;
}

/* Starts to keep the entry's content if it is wanted. */
static Kept *keep(ArchiveCopy *copy, const char *path, struct archive_entry *entry) {
    Arena *arena = &copy->arena;
    bool named = is_named(copy, path);
    if (archive_entry_filetype(entry) == AE_IFDIR ? !(named && copy->image)
                                                  : !named && !is_spare(copy, path, entry))
        return NULL;
    if (archive_entry_size(entry) > TAR_NAMED_SIZE_MAX)
        copy_fail(413, "%s is larger than %d KiB", path, TAR_NAMED_SIZE_MAX / 1024);
    Kept *kept = arena_alloc(arena, sizeof *kept);
    if (!kept)
        copy_fail(503, "out of memory");
    *kept =
        (Kept){.path = arena_copy(arena, path), .content = {.arena = arena}, .next = copy->kept};
    copy->kept = kept;
    if (archive_entry_hardlink(entry))
        kept->target = path_clean(arena, archive_entry_hardlink(entry));
    else if (archive_entry_symlink(entry))
        kept->target = path_clean(
            arena, path_join(arena, path_parent(arena, path), archive_entry_symlink(entry)));
    return kept;
}

static const Kept *find_kept(const ArchiveCopy *copy, const char *path) {
    const Kept *kept = copy->kept;
    while (kept && !text_equals(kept->path, path))
        kept = kept->next;
    return kept;
}

const char *copy_content(ArchiveCopy *copy, const char *path) {
    const Kept *kept = find_kept(copy, path);
    if (!kept)
        return NULL;
    for (int hops = 0; kept && kept->target && !copy->image && hops < LINK_HOPS_MAX; hops++)
        kept = find_kept(copy, kept->target);
    if (!kept || !copy_is_plain(copy, kept->path))
        copy_fail(403, "%s is a link; name the file itself, or put a copy in its place", path);
    const char *text = text_string(&kept->content);
    if (strlen(text) != kept->content.length)
        copy_fail(400, "%s holds NUL bytes, as UTF-16 does; save it as UTF-8", path);
    return text;
}

static void copy_entry(ArchiveCopy *copy, struct archive_entry *entry, char *buffer) {
    _Alignas(max_align_t) char storage[2048];
    SCOPED(arena_deinit) Arena arena;
    arena_init(&arena, storage, sizeof storage);
    const char *path = judge_entry(copy, &arena, entry);
    Kept *kept = keep(copy, path, entry);
    bool copied =
        !drop_device(copy, &arena, path, entry) && !copy->extract && !(kept && copy->image);
    if (copy->for_host)
        drop_rights(copy, entry);
    archive_entry_sparse_clear(entry);
    if (archive_entry_hardlink(entry))
        archive_entry_set_size(entry, 0);
    if (copied)
        check_output(copy, archive_write_header(copy->output, entry));
    for (la_ssize_t count; (count = archive_read_data(copy->input, buffer, BLOCK_SIZE)) != 0;) {
        check_input(copy, count < 0 ? ARCHIVE_FATAL : count);
        if (kept)
            text_add_bytes(&kept->content, (Bytes){buffer, (size_t)count});
        if (copied)
            check_output(copy, archive_write_data(copy->output, buffer, (size_t)count));
    }
    if (arena.failed || copy->arena.failed)
        copy_fail(413, "the archive has too many links or Containerfiles");
}

void copy_entries(ArchiveCopy *copy) {
    char *buffer = arena_alloc(&copy->arena, BLOCK_SIZE);
    if (!buffer)
        copy_fail(503, "out of memory");
    struct archive_entry *entry = NULL;
    for (int result; (result = archive_read_next_header(copy->input, &entry)) != ARCHIVE_EOF;) {
        check_input(copy, result);
        copy_entry(copy, entry, buffer);
    }
    /* Padding may follow, and the daemon reads the report only once it has sent that. */
    while (read(TAR_INPUT_FD, buffer, BLOCK_SIZE) > 0)
        continue;
}

void copy_append(ArchiveCopy *copy, const char *name, const char *content) {
    struct archive_entry *entry = archive_entry_new();
    if (!entry)
        copy_fail(503, "out of memory");
    archive_entry_set_pathname(entry, name);
    archive_entry_set_mode(entry, AE_IFREG | 0644);
    archive_entry_set_size(entry, (la_int64_t)strlen(content));
    check_output(copy, archive_write_header(copy->output, entry));
    check_output(copy, archive_write_data(copy->output, content, strlen(content)));
    archive_entry_free(entry);
}

const char *copy_finish(ArchiveCopy *copy) {
    check_output(copy, archive_write_close(copy->output));
    if (!copy->devices_dropped && !copy->rights_dropped)
        return "";
    return arena_format(&copy->arena,
                        "left out of the archive: %zu device nodes, and the set-ID bits and "
                        "extended attributes of %zu entries",
                        copy->devices_dropped, copy->rights_dropped);
}
