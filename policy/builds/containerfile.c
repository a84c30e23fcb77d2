#include "policy/builds/containerfile.h"

#include "policy/builds/source_policy.h"
#include "policy/builds/stage.h"
#include "policy/images/reference.h"

#include <string.h>

static bool judge_stage(Containerfile *file, Stage *stage);

static bool is_step(const Instruction *instruction) {
    return instruction && !text_equals(instruction->keyword, "FROM");
}

/* The last stage before @limit with that name. */
static Stage *find_stage(const Containerfile *file, const Stage *limit, const char *name) {
    for (size_t i = (size_t)(limit - file->stages); i-- > 0;)
        if (text_equals_folded(file->stages[i].name, name))
            return &file->stages[i];
    return NULL;
}

static bool find_image(Containerfile *file, const char *text, const char *platform, bool for_stage,
                       BaseImage *image) {
    *image = (BaseImage){0};
    text = source_policy_apply(file->judge, file->query->source_policy, text);
    return text && reference_judge_lookup(file->judge, text) &&
           file->facts->find_image(file->facts->data, text,
                                   platform ? platform : file->query->platform, for_stage, image);
}

static const char *judge_source(Containerfile *file, const Stage *stage, const char *text,
                                int line) {
    Stage *source = find_stage(file, stage, text);
    int64_t index = 0;
    if (!source && strlen(text) <= 3 && text_to_integer(text, &index)) {
        if (index < 0 || index >= stage - file->stages) {
            instructions_refuse(file->judge, line, "no stage %s comes before this one", text);
            return NULL;
        }
        source = &file->stages[index];
    }
    if (!source) {
        BaseImage image;
        return find_image(file, text, stage->platform, false, &image) ? image.id : NULL;
    }
    source->wanted = true;
    if (!judge_stage(file, source))
        return NULL;
    return source->name ? source->name
                        : arena_format(file->judge->arena, "%d", (int)(source - file->stages));
}

static bool start_from_image(Containerfile *file, Stage *stage, const char *text) {
    Arena *arena = file->judge->arena;
    BaseImage image = {.id = "scratch"};
    if (!text_equals(text, "scratch") && !find_image(file, text, stage->platform, true, &image))
        return false;
    stage->image = image.id;
    JSON_EACH(variable, image.environment)
        if (!variables_assign(arena, stage->variables.environment, json_text_or(variable, "")))
            break;
    for (size_t i = 0; i < file->query->environment.count; i++)
        variables_assign(arena, stage->variables.environment, file->query->environment.items[i]);
    JSON_EACH(trigger, image.onbuild)
        if (!steps_judge_trigger(file, stage, json_text_or(trigger, "")))
            return false;
    return true;
}

/* The stage repeats its parent's steps, which the cache then supplies. Started from the parent's
 * result, it would run the ONBUILD of whichever image Podman took for that: `load` can plant one.
 */
static bool start_from_stage(Containerfile *file, Stage *stage, Stage *parent) {
    Arena *arena = file->judge->arena;
    if (!judge_stage(file, parent))
        return false;
    stage->parent = parent;
    stage->image = parent->image;
    stage->platform = parent->platform;
    stage->inherits_command = parent->has_command || parent->inherits_command;
    stage->variables = (Variables){json_clone(arena, parent->variables.arguments),
                                   json_clone(arena, parent->variables.environment)};
    for (size_t i = 0; i < parent->onbuild.count; i++) {
        const Instruction *step =
            instructions_parse_one(file->judge, parent->onbuild.items[i], stage->from->line);
        if (!step)
            return false;
        if (text_among(step->keyword, "FROM ONBUILD"))
            return instructions_refuse(file->judge, step->line, "ONBUILD cannot hold %s",
                                       step->keyword);
        if (!steps_judge(file, stage, step))
            return false;
    }
    return true;
}

static bool judge_from(Containerfile *file, Stage *stage) {
    const Instruction *from = stage->from;
    Arena *arena = file->judge->arena;
    for (size_t i = 0; i < from->flags.count; i++) {
        const char *value = text_after(from->flags.items[i], "--platform=");
        if (value && !(value = steps_expand(file, &file->global, value, from->line)))
            return false;
        if (!value || (*value && !text_made_of(value, TEXT_ALNUM "/._-")))
            return instructions_refuse(file->judge, from->line,
                                       "FROM takes --platform=OS/ARCH, not %s",
                                       from->flags.items[i]);
        stage->platform = *value ? value : NULL;
    }
    Strings words = instructions_words(arena, from->arguments);
    const char *text = stage == file->stages ? file->query->from : NULL;
    if (!text)
        text = steps_expand(file, &file->global, words.count ? words.items[0] : "", from->line);
    if (!text)
        return false;
    if (!*text)
        return instructions_refuse(file->judge, from->line,
                                   "FROM %s names no image; declare its ARG before the first FROM",
                                   from->arguments);
    stage->variables = (Variables){json_new(arena, JSON_OBJECT), json_new(arena, JSON_OBJECT)};
    Stage *parent = find_stage(file, stage, text);
    return parent ? start_from_stage(file, stage, parent) : start_from_image(file, stage, text);
}

/* A stage only refers to earlier ones, so this ends. */
static bool judge_stage(Containerfile *file, Stage *stage) {
    if (stage->judged)
        return true;
    stage->judged = true;
    if (!judge_from(file, stage))
        return false;
    for (const Instruction *step = stage->from->next; is_step(step); step = step->next)
        if (!steps_judge(file, stage, step))
            return false;
    return true;
}

static bool add_stage(Containerfile *file, const Instruction *from) {
    if (file->stage_count == STAGES_MAX)
        return judge_fail(file->judge, 413, "the Containerfile has more than %d stages",
                          STAGES_MAX);
    Stage *stage = &file->stages[file->stage_count++];
    *stage = (Stage){.from = from, .steps = {.arena = file->judge->arena}};
    Strings words = instructions_words(file->judge->arena, from->arguments);
    if (words.count == 1)
        return true;
    if (words.count != 3 || !text_equals_folded(words.items[1], "AS"))
        return instructions_refuse(file->judge, from->line, "write FROM IMAGE [AS NAME]");
    stage->name = steps_expand(file, &file->global, words.items[2], from->line);
    return stage->name &&
           ((text_made_of(stage->name, TEXT_ALNUM "._-") &&
             !text_made_of(stage->name, TEXT_DIGITS) && *stage->name != '-') ||
            instructions_refuse(file->judge, from->line,
                                "\"%s\" cannot name a stage; use letters, digits, `.`, `_` and `-`",
                                stage->name));
}

/* Applies the ARGs that come before the first FROM, and lists the stages. */
static bool outline(Containerfile *file, const Instruction *first, Text *heading) {
    Arena *arena = file->judge->arena;
    const char *native = file->facts->native_platform;
    file->global.arguments = json_new(arena, JSON_OBJECT);
    variables_set_platform(arena, file->global.arguments, "BUILD", native);
    variables_set_platform(arena, file->global.arguments, "TARGET",
                           file->query->platform ? file->query->platform : native);
    const Instruction *instruction = NULL;
    LIST_EACH(instruction, first) {
        if (!is_step(instruction)) {
            if (!add_stage(file, instruction))
                return false;
        } else if (!file->stage_count) {
            if (!text_equals(instruction->keyword, "ARG"))
                return instructions_refuse(file->judge, instruction->line,
                                           "only ARG can come before the first FROM, not %s",
                                           instruction->keyword);
            if (!steps_declare(file, &file->global, instruction))
                return false;
            text_add_format(heading, "ARG %s\n", instruction->arguments);
        }
    }
    return file->stage_count || judge_fail(file->judge, 400, "the Containerfile has no FROM");
}

static void write_steps(Text *out, const Stage *stage) {
    if (stage->parent)
        write_steps(out, stage->parent);
    text_add_bytes(out, text_bytes(&stage->steps));
}

/* A stage that is not built keeps its place, since steps can name stages by number. */
static void write_stage(Text *out, const Stage *stage) {
    text_add(out, "FROM ");
    if (stage->wanted && stage->platform)
        text_add_format(out, "--platform=%s ", stage->platform);
    text_add(out, stage->wanted ? stage->image : "scratch");
    if (stage->wanted && stage->name)
        text_add_format(out, " AS %s", stage->name);
    text_add_char(out, '\n');
    if (!stage->wanted)
        return;
    write_steps(out, stage);
    for (size_t i = 0; i < stage->onbuild.count; i++)
        text_add_format(out, "ONBUILD %s\n", stage->onbuild.items[i]);
}

static Stage *find_target(Containerfile *file) {
    const char *name = file->query->target;
    Stage *end = file->stages + file->stage_count;
    Stage *target = name ? find_stage(file, end, name) : end - 1;
    if (!target)
        judge_fail(file->judge, 400, "the target \"%s\" is not a stage of the Containerfile", name);
    return target;
}

const char *containerfile_judge(Judge *judge, const char *text, const BuildQuery *build,
                                const BuildFacts *facts) {
    Containerfile file = {.judge = judge,
                          .query = build,
                          .facts = facts,
                          .judge_source = judge_source,
                          .stages = arena_alloc(judge->arena, STAGES_MAX * sizeof(Stage))};
    Instructions instructions;
    Text out = {.arena = judge->arena};
    if (!file.stages || !instructions_parse(judge, text, &instructions))
        return NULL;
    if (instructions.escape != '\\')
        text_add_format(&out, "# escape=%c\n", instructions.escape);
    Stage *target = outline(&file, instructions.first, &out) ? find_target(&file) : NULL;
    if (!target)
        return NULL;
    for (Stage *stage = build->all_stages ? file.stages : target; stage <= target; stage++) {
        stage->wanted = true;
        if (!judge_stage(&file, stage))
            return NULL;
    }
    for (const Stage *stage = file.stages; judge->engine->buildah && stage <= target; stage++) {
        write_stage(&out, stage);
        if (out.length > REWRITTEN_SIZE_MAX) {
            judge_fail(judge, 413, "the Containerfile's stages come to more than %d MiB",
                       REWRITTEN_SIZE_MAX >> 20);
            return NULL;
        }
    }
    return judge->arena->failed ? NULL : text_string(&out);
}
