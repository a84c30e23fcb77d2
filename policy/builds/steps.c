/* The instructions inside a stage. */
#include "policy/builds/run_mount.h"
#include "policy/builds/stage.h"

#include <string.h>

/* What makes a word mean something other than its letters. */
#define SPECIAL "$\"'\\"
#define COPYING_FLAGS "chown chmod link parents exclude checksum keep-git-dir"

const char *steps_expand(Containerfile *file, const Variables *variables, const char *word,
                         int line) {
    const char *value = variables_expand(file->judge->arena, variables, word);
    if (!value)
        instructions_refuse(file->judge, line,
                            "the gateway cannot work out %s; give it as it is, or through plain "
                            "variables",
                            word);
    return value;
}

static bool refuse_crowd(Containerfile *file) {
    return judge_fail(file->judge, 413, "the Containerfile has more than %d variables in a stage",
                      VARIABLES_MAX);
}

bool steps_declare(Containerfile *file, const Variables *variables, const Instruction *step) {
    Arena *arena = file->judge->arena;
    Strings words = instructions_words(arena, step->arguments);
    for (size_t i = 0; i < words.count; i++) {
        const char *word = words.items[i], *equals = strchr(word, '=');
        const char *name = arena_slice(arena, word, strcspn(word, "="));
        const char *value = json_text(json_get(file->query->arguments, name));
        const Json *global = json_get(file->global.arguments, name);
        if (!value && !equals && !global)
            continue;
        if (!value)
            value = equals ? variables_expand(arena, variables, equals + 1) : json_text(global);
        if (!variables_set(arena, variables->arguments, name, value))
            return refuse_crowd(file);
    }
    return true;
}

/* All the values of one ENV see the variables as they were before it. */
static bool apply_environment(Containerfile *file, Stage *stage, const Instruction *step) {
    Arena *arena = file->judge->arena;
    Strings words = instructions_words(arena, step->arguments);
    Pairs values = {0};
    if (words.count > VARIABLES_MAX)
        return refuse_crowd(file);
    for (size_t i = 0; i < words.count; i++) {
        const char *word = words.items[i], *equals = strchr(word, '=');
        const char *after = step->arguments + strlen(word);
        pairs_add(arena, &values, arena_slice(arena, word, strcspn(word, "=")),
                  variables_expand(arena, &stage->variables,
                                   equals ? equals + 1 : after + strspn(after, " \t")));
        if (!equals)
            break; /* `ENV NAME the rest of the line` */
    }
    for (size_t i = 0; i < values.count; i++)
        if (!variables_set(arena, stage->variables.environment, values.items[i].key,
                           values.items[i].value))
            return refuse_crowd(file);
    return true;
}

static const char *judge_mount(Containerfile *file, Stage *stage, const char *text, int line) {
    RunMount mount;
    const char *problem = run_mount_judge(file->judge, text, &mount);
    if (problem) {
        instructions_refuse(file->judge, line, "--mount=%s: %s", text, problem);
        return NULL;
    }
    if (mount.plain_path && !file->facts->require_plain(file->facts->data, mount.plain_path))
        return NULL;
    if (mount.from && !(mount.from = file->judge_source(file, stage, mount.from, line)))
        return NULL;
    return run_mount_encode(file->judge->arena, &mount);
}

static const char *judge_network(Containerfile *file, const char *network, int line) {
    if (text_among(network, "none default"))
        return network;
    judge_refuse(file->judge, RULE_BUILD_ENTITLEMENT,
                 "line %d: a build step cannot use the network \"%s\"; leave --network out, or "
                 "use none",
                 line, network);
    return NULL;
}

/* Podman takes any flag with `--from` anywhere in it for the name of an image. */
static bool is_inert_flag(const char *keyword, const char *name, const char *flag) {
    if (!text_among(keyword, "COPY ADD") || !text_among(name, COPYING_FLAGS))
        return false;
    char previous = 0;
    for (const char *next = flag + strlen("--"); *next; next++) {
        if ((unsigned char)*next > 0x7f || (*next == '-' && previous == '-'))
            return false;
        if (!strchr("\"'\\", *next))
            previous = *next;
    }
    return true;
}

static const char *flag_name(Arena *arena, const char *flag) {
    return arena_slice(arena, flag + strlen("--"), strcspn(flag + strlen("--"), "="));
}

/* Gives the flag to write. */
static const char *judge_flag(Containerfile *file, Stage *stage, const Instruction *step,
                              const char *flag) {
    Arena *arena = file->judge->arena;
    const char *name = flag_name(arena, flag), *value = strchr(flag, '=');
    bool source = text_equals(step->keyword, "COPY") && text_equals(name, "from");
    bool running = text_equals(step->keyword, "RUN") && text_among(name, "mount network");
    if (file->judge->engine->buildah ? is_inert_flag(step->keyword, name, flag) : !source)
        return flag;
    if (!value || !(source || running)) {
        instructions_refuse(file->judge, step->line, "%s %s is not allowed; build without it",
                            step->keyword, flag);
        return NULL;
    }
    /* Podman also lets a stage's name come from a global ARG that the stage did not declare. */
    const char *global = source ? variables_expand(arena, &file->global, value + 1) : NULL;
    if (!(value = steps_expand(file, &stage->variables, value + 1, step->line)))
        return NULL;
    if (source)
        value = file->judge_source(file, stage, *value || !global ? value : global, step->line);
    else if (text_equals(name, "mount"))
        value = judge_mount(file, stage, value, step->line);
    else
        value = judge_network(file, value, step->line);
    return value ? arena_format(arena, "--%s=%s", name, value) : NULL;
}

static bool judge_download(Containerfile *file, const char *source, int line) {
    if (!strstr(source, "://") || !(text_ends(source, ".git") || strstr(source, ".git#")))
        return true;
    return instructions_refuse(file->judge, line,
                               "Podman would clone %s on the host, with the user's credentials; "
                               "use RUN git clone",
                               source);
}

static const char *as_literal(Arena *arena, const char *word) {
    Text literal = {.arena = arena};
    for (; *word; word++) {
        if (strchr(SPECIAL, *word))
            text_add_char(&literal, '\\');
        text_add_char(&literal, *word);
    }
    return text_string(&literal);
}

/* An ADD's arguments: a JSON list, or words that any white space ends. */
static Json *list_of_words(Arena *arena, const char *text) {
    const char *problem = NULL;
    Json *list = json_parse(arena, bytes_of(text), &problem);
    if (json_is(list, JSON_ARRAY))
        return list;
    list = json_new(arena, JSON_ARRAY);
    for (size_t length; (length = strcspn(text, " \t\v\f\r"));) {
        json_push(list, json_new_string(arena, arena_slice(arena, text, length)));
        text += length + strspn(text + length, " \t\v\f\r");
    }
    return list;
}

/* Gives the arguments to write: the same if the sources are plain, else with literal ones. */
static const char *judge_additions(Containerfile *file, Stage *stage, const Instruction *step) {
    Arena *arena = file->judge->arena;
    Json *words = list_of_words(arena, step->arguments);
    bool plain = !strchr(step->arguments, '[');
    for (Json *word = json_first(words); word && word->next; word = word->next) {
        const char *source = json_text_or(word, "");
        if (step->documents && text_starts(source, "<<"))
            continue;
        if (strpbrk(source, SPECIAL)) {
            plain = false;
            source = steps_expand(file, &stage->variables, source, step->line);
        }
        if (!source || !judge_download(file, source, step->line))
            return NULL;
        word->text = as_literal(arena, source);
    }
    if (plain)
        return step->arguments;
    const char *encoded = json_encode(arena, words);
    if (!step->documents && !strstr(encoded, "<<") && text_is_utf8(bytes_of(encoded)))
        return encoded;
    instructions_refuse(file->judge, step->line, "give a here-document an ADD of its own");
    return NULL;
}

/* Keeps track of what later steps depend on. */
static bool apply(Containerfile *file, Stage *stage, const Instruction *step) {
    if (text_equals(step->keyword, "ARG"))
        return steps_declare(file, &stage->variables, step);
    if (text_equals(step->keyword, "ENV"))
        return apply_environment(file, stage, step);
    stage->has_command |= text_equals(step->keyword, "CMD");
    return true;
}

bool steps_judge(Containerfile *file, Stage *stage, const Instruction *step) {
    Arena *arena = file->judge->arena;
    if (text_equals(step->keyword, "ONBUILD")) {
        strings_add(arena, &stage->onbuild, step->arguments);
        return true;
    }
    /* ENTRYPOINT clears a CMD that came from the base, which the parent's steps no longer are. */
    if (text_equals(step->keyword, "ENTRYPOINT") && stage->inherits_command &&
        !stage->has_command) {
        text_add(&stage->steps, "CMD []\n");
        stage->inherits_command = false;
    }
    text_add(&stage->steps, step->keyword);
    const Strings *own = &step->flags, *mounts = &file->query->run_mounts;
    size_t count = own->count + (text_equals(step->keyword, "RUN") ? mounts->count : 0);
    for (size_t i = 0; i < count; i++) {
        const char *flag = judge_flag(
            file, stage, step,
            i < own->count ? own->items[i]
                           : arena_format(arena, "--mount=%s", mounts->items[i - own->count]));
        if (!flag)
            return false;
        text_add_format(&stage->steps, " %s", flag);
    }
    const char *arguments = file->judge->engine->buildah && text_equals(step->keyword, "ADD")
                                ? judge_additions(file, stage, step)
                                : step->arguments;
    if (!arguments)
        return false;
    text_add_format(&stage->steps, " %s\n%s", arguments, step->documents ? step->documents : "");
    return apply(file, stage, step);
}

static bool trigger_is_plain(Containerfile *file, const Instruction *step, const char *text) {
    Arena *arena = file->judge->arena;
    size_t length = strlen(text);
    while (length && strchr(" \t\r", text[length - 1]))
        length--;
    if (strchr(text, '\n') || strstr(text, "<<") || (length && text[length - 1] == '\\') ||
        text_among(step->keyword, "FROM ONBUILD"))
        return false;
    for (size_t i = 0; i < step->flags.count; i++) {
        const char *flag = step->flags.items[i];
        if (!is_inert_flag(step->keyword, flag_name(arena, flag), flag) &&
            !text_equals(flag, "--network=none"))
            return false;
    }
    return !text_equals(step->keyword, "ADD") || !(strpbrk(text, "$'\\") || strstr(text, "://") ||
                                                   (strchr(text, '"') && strchr(text, ':')));
}

bool steps_judge_trigger(Containerfile *file, Stage *stage, const char *text) {
    const Instruction *step = instructions_parse_one(file->judge, text, stage->from->line);
    if (!step)
        return false;
    if (file->judge->engine->buildah && !trigger_is_plain(file, step, text))
        return instructions_refuse(file->judge, step->line,
                                   "the base image would run `ONBUILD %s`, which can reach outside "
                                   "the build; use a base image without it",
                                   text);
    return apply(file, stage, step);
}
