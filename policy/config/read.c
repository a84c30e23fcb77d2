#include "policy/config/file.h"
#include "policy/config/keys.h"

#include <string.h>
#include <yaml.h>

typedef struct {
    Arena *arena;
    const PolicyFile *file;
    yaml_document_t document;
    size_t values;
    const char *problem;
} PolicyReader;

/* What the keys being read apply to. */
typedef struct {
    Policy *policy;
    bool pull_replaced;
    const yaml_node_t *projects; /* read last, wherever it stands */
    BindRoot root;               /* the entry of extra-bind-roots in hand */
} Target;

typedef bool MemberReader(PolicyReader *reader, Target *target, const Key *key,
                          const yaml_node_t *value);

static FORMAT(3, 4) bool reject(PolicyReader *reader, yaml_mark_t at, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *cause = arena_vformat(reader->arena, format, arguments);
    va_end(arguments);
    reader->problem =
        arena_format(reader->arena, "%s:%zu: %s", reader->file->name, at.line + 1, cause);
    return false;
}

static bool reject_syntax(PolicyReader *reader, const yaml_parser_t *parser) {
    yaml_mark_t at = parser->problem_mark;
    Bytes text = reader->file->text;
    const char *advice = "";
    if (parser->error == YAML_READER_ERROR) {
        advice = "; save it as UTF-8 text";
        for (size_t i = 0; i < parser->problem_offset && i < text.length; i++)
            at.line += text.data[i] == '\n';
    } else if (text_ends(parser->context, "alias") || text_ends(parser->problem, "alias")) {
        advice = "; put a pattern that starts with * in quotes";
    } else if (bytes_find(text, "\n\t") || bytes_find(text, " \t")) {
        advice = "; indent with spaces, not tabs";
    } else if (bytes_find(text, "\u00a0")) {
        advice = "; the file has no-break spaces: type plain ones";
    } else if (bytes_find(text, "```")) {
        advice = "; remove the ``` lines";
    } else if (parser->context && parser->context_mark.line != at.line) {
        advice = arena_format(reader->arena, " %s from line %zu", parser->context,
                              parser->context_mark.line + 1);
    }
    return reject(reader, at, "not valid YAML: %s%s",
                  parser->problem ? parser->problem : "out of memory", advice);
}

static bool open_parser(PolicyReader *reader, yaml_parser_t *parser) {
    Bytes text = reader->file->text;
    if (!yaml_parser_initialize(parser))
        return reject_syntax(reader, parser);
    yaml_parser_set_input_string(parser, (const unsigned char *)text.data, text.length);
    return true;
}

/* libyaml's loader takes quadratic time on deep nesting, and ignores a second document. */
static bool check_shape(PolicyReader *reader) {
    SCOPED(yaml_parser_delete) yaml_parser_t parser;
    if (!open_parser(reader, &parser))
        return false;
    for (int depth = 0, documents = 0;;) {
        SCOPED(yaml_event_delete) yaml_event_t event;
        if (!yaml_parser_parse(&parser, &event))
            return reject_syntax(reader, &parser);
        yaml_event_type_t type = event.type;
        if (type == YAML_STREAM_END_EVENT)
            return true;
        documents += type == YAML_DOCUMENT_START_EVENT;
        depth += type == YAML_MAPPING_START_EVENT || type == YAML_SEQUENCE_START_EVENT;
        depth -= type == YAML_MAPPING_END_EVENT || type == YAML_SEQUENCE_END_EVENT;
        if (depth > POLICY_DEPTH_MAX)
            return reject(reader, event.start_mark, "nested deeper than %d", POLICY_DEPTH_MAX);
        if (documents > 1 && (depth || (type == YAML_SCALAR_EVENT && event.data.scalar.length)))
            return reject(reader, event.start_mark,
                          "a second document starts here; remove the `---` above it");
    }
}

static const yaml_node_t *node_at(PolicyReader *reader, int index) {
    return yaml_document_get_node(&reader->document, index);
}

static const char *scalar_text(const yaml_node_t *node) {
    return node->type == YAML_SCALAR_NODE ? (const char *)node->data.scalar.value : NULL;
}

static bool is_null(const yaml_node_t *node) {
    const char *text = scalar_text(node);
    return text && node->data.scalar.style == YAML_PLAIN_SCALAR_STYLE &&
           (!*text || text_among(text, "~ null Null NULL"));
}

static bool reject_value(PolicyReader *reader, const Key *key, const yaml_node_t *node) {
    const char *text = scalar_text(node);
    const char *found = node->type == YAML_SEQUENCE_NODE ? "a list" : "a mapping";
    if (text)
        found = *text ? arena_format(reader->arena, "`%.200s`", text) : "nothing";
    return reject(reader, node->start_mark, "%s: expected %s; found %s", key->name, key->expected,
                  found);
}

/* What YAML takes as part of a value, though nobody means it to be. */
static const char *stray_in(Arena *arena, const yaml_node_t *node) {
    static const char *const typeset[] = {"\u2018", "\u2019", "\u201c", "\u201d", "\u00a0"};
    const char *text = scalar_text(node);
    if (node->data.scalar.style == YAML_PLAIN_SCALAR_STYLE &&
        node->start_mark.line != node->end_mark.line)
        return "runs on to the next line; check the indentation and the commas";
    if (strlen(text) != node->data.scalar.length || !text_equals(text, text_printable(arena, text)))
        return "holds a line break or a control character";
    if (text_starts(text, " ") || text_ends(text, " ") || text_ends(text, ","))
        return "starts or ends with a space or a comma";
    for (size_t i = 0; i < COUNT(typeset); i++)
        if (text_starts(text, typeset[i]) || text_ends(text, typeset[i]))
            return "has a curly quote or a no-break space at its edge; type a plain one";
    return NULL;
}

static bool count_value(PolicyReader *reader, const yaml_node_t *node) {
    return ++reader->values <= POLICY_VALUES_MAX ||
           reject(reader, node->start_mark, "more than %d keys and entries", POLICY_VALUES_MAX);
}

/* One value of @key, valid while the document is; else NULL. */
static const char *read_text(PolicyReader *reader, const Key *key, const yaml_node_t *node) {
    enum {
        VALUE_MAX = 1024
    };
    const char *text = scalar_text(node);
    if (text && *text && !is_null(node)) {
        const char *stray = node->data.scalar.length > VALUE_MAX ? "is longer than 1024 bytes"
                                                                 : stray_in(reader->arena, node);
        if (stray) {
            reject(reader, node->start_mark, "%s: `%.200s` %s", key->name, text, stray);
            return NULL;
        }
        text = key->entry ? key->entry(reader->arena, reader->file->home, text) : text;
        if (text)
            return text;
    }
    reject_value(reader, key, node);
    return NULL;
}

static bool expect_mapping(PolicyReader *reader, const char *name, const yaml_node_t *node) {
    return node->type == YAML_MAPPING_NODE ||
           reject(reader, node->start_mark,
                  "%s must hold `key: value` lines, with a space after each colon", name);
}

static bool read_mapping(PolicyReader *reader, Target *target, const char *name, const Key *keys,
                         const yaml_node_t *node, MemberReader *read_member) {
    if (is_null(node) || !expect_mapping(reader, name, node))
        return !reader->problem;
    uint32_t seen = 0;
    for (const yaml_node_pair_t *pair = node->data.mapping.pairs.start;
         pair < node->data.mapping.pairs.top; pair++) {
        const yaml_node_t *label = node_at(reader, pair->key);
        const char *text = scalar_text(label) ? scalar_text(label) : "?";
        const Key *key = key_find(keys, text);
        if (!key || strlen(text) != label->data.scalar.length)
            return reject(reader, label->start_mark, "unknown key `%.200s` in %s; %s", text, name,
                          key_suggest(reader->arena, keys, text));
        uint32_t bit = UINT32_C(1) << (key - keys);
        if (seen & bit)
            return reject(reader, label->start_mark, "`%s` appears twice in %s; merge the two",
                          text, name);
        seen |= bit;
        if (!count_value(reader, label) ||
            !read_member(reader, target, key, node_at(reader, pair->value)))
            return false;
    }
    return true;
}

static bool read_list(PolicyReader *reader, Target *target, const Key *key, const yaml_node_t *node,
                      MemberReader *read_item) {
    if (is_null(node))
        return true;
    if (node->type != YAML_SEQUENCE_NODE)
        return reject(reader, node->start_mark,
                      "%s must be a list: [a, b], or a `- entry` on each line", key->name);
    for (const yaml_node_item_t *index = node->data.sequence.items.start;
         index < node->data.sequence.items.top; index++) {
        const yaml_node_t *item = node_at(reader, *index);
        if (!count_value(reader, item) || !read_item(reader, target, key, item))
            return false;
    }
    return true;
}

static void *member_of(const Target *target, const Key *key) {
    return (char *)target->policy + key->offset;
}

static bool read_entry(PolicyReader *reader, Target *target, const Key *key,
                       const yaml_node_t *node) {
    Arena *arena = &target->policy->arena;
    const char *text = read_text(reader, key, node);
    if (text)
        strings_add(arena, member_of(target, key), arena_copy(arena, text));
    return text;
}

static bool read_scalar(PolicyReader *reader, Target *target, const Key *key,
                        const yaml_node_t *node) {
    const char *text = read_text(reader, key, node);
    if (!text)
        return false;
    bool valid = true;
    if (key->type == KEY_LIMIT) {
        valid = value_limit(text, key->unit, member_of(target, key));
    } else if (key->type == KEY_UNPINNED) {
        target->policy->recheck_unpinned = text_equals_folded(text, "recheck");
        valid = target->policy->recheck_unpinned || text_equals_folded(text, "refuse");
    } else if (key->type == KEY_VERSION) {
        int64_t version = 0;
        valid = text_to_integer(text, &version) && version == POLICY_VERSION;
    } else if (key->type == KEY_ROOT_READ_ONLY) {
        valid = value_truth(text, &target->root.read_only);
    } else {
        target->root.path = text;
    }
    return valid || reject_value(reader, key, node);
}

static bool read_root(PolicyReader *reader, Target *target, const Key *key,
                      const yaml_node_t *node) {
    target->root = (BindRoot){0};
    if (!(node->type == YAML_MAPPING_NODE
              ? read_mapping(reader, target, key->name, root_keys, node, read_scalar)
              : read_scalar(reader, target, key, node)))
        return false;
    if (!target->root.path)
        return reject(reader, node->start_mark, "%s: this entry has no `path`", key->name);
    policy_add_root(target->policy, target->root.path, target->root.read_only);
    return true;
}

static bool read_pull(PolicyReader *reader, Target *target, const Key *key,
                      const yaml_node_t *node) {
    if (is_null(node))
        return reject(reader, node->start_mark,
                      "pull is empty; write [] to allow no image, or [\"*\"] to allow all");
    if (!target->pull_replaced)
        target->policy->images.pull = (Strings){0};
    target->pull_replaced = true;
    return read_list(reader, target, key, node, read_entry);
}

static bool read_key(PolicyReader *reader, Target *target, const Key *key,
                     const yaml_node_t *node) {
    switch (key->type) {
    case KEY_SECTION:
        return read_mapping(reader, target, key->name, key->keys, node, read_key);
    case KEY_LIST:
        return read_list(reader, target, key, node, read_entry);
    case KEY_PULL_LIST:
        return read_pull(reader, target, key, node);
    case KEY_ROOTS:
        return read_list(reader, target, key, node, read_root);
    case KEY_PROJECTS:
        if (target->projects)
            return reject(reader, node->start_mark, "a project's entry cannot hold `projects`");
        target->projects = node;
        return true;
    default:
        return read_scalar(reader, target, key, node);
    }
}

static bool read_projects(PolicyReader *reader, Target *ours, Policy *scratch) {
    const yaml_node_t *node = ours->projects;
    if (!node || is_null(node) || !expect_mapping(reader, "projects", node))
        return !reader->problem;
    const PolicyFile *file = reader->file;
    Target others = {.policy = scratch, .projects = node};
    for (const yaml_node_pair_t *pair = node->data.mapping.pairs.start;
         pair < node->data.mapping.pairs.top; pair++) {
        const yaml_node_t *label = node_at(reader, pair->key);
        const char *path = read_text(reader, key_find(policy_keys, "projects"), label);
        if (!path || !count_value(reader, label) ||
            !read_mapping(reader, file->is_project(path, file->data) ? ours : &others,
                          "a project's entry", policy_keys, node_at(reader, pair->value), read_key))
            return false;
    }
    return true;
}

static void read_document(PolicyReader *reader, Policy *policy) {
    SCOPED(yaml_parser_delete) yaml_parser_t parser;
    if (!open_parser(reader, &parser))
        return;
    if (!yaml_parser_load(&parser, &reader->document)) {
        reject_syntax(reader, &parser);
        return;
    }
    const yaml_node_t *top = yaml_document_get_root_node(&reader->document);
    Target target = {.policy = policy};
    Policy scratch = {0};
    if (top && read_mapping(reader, &target, "the policy", policy_keys, top, read_key))
        read_projects(reader, &target, &scratch);
    arena_deinit(&scratch.arena);
    yaml_document_delete(&reader->document);
}

const char *policy_read(Arena *arena, const PolicyFile *file, Policy *policy) {
    PolicyReader reader = {.arena = arena, .file = file};
    if (check_shape(&reader))
        read_document(&reader, policy);
    return arena->failed || policy->arena.failed ? "out of memory" : reader.problem;
}

void policy_add_root(Policy *policy, const char *path, bool read_only) {
    size_t count = policy->extra_root_count;
    BindRoot *roots = policy->extra_roots;
    if ((count & (count - 1)) == 0) /* full: its capacity is a power of two */
        roots = arena_grow(&policy->arena, roots, count * sizeof *roots,
                           (count ? 2 * count : 1) * sizeof *roots);
    if (!roots)
        return;
    roots[policy->extra_root_count++] = (BindRoot){arena_copy(&policy->arena, path), read_only};
    policy->extra_roots = roots;
}
