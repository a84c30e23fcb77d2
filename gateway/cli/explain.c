/* `policy` and `explain`: what the rules are, and what they make of a request. */
#include "gateway/cli/explain_request.h"
#include "gateway/daemon/configuration.h"
#include "gateway/daemon/control.h"
#include "policy/config/file.h"
#include "policy/rules/catalog.h"

/* With the command's own `serve` flags, else with the running daemon's. NULL after a message. */
static Policy *load_policy(const Invocation *invocation) {
    Arena *arena = invocation->arena;
    const Paths *paths = &invocation->paths;
    ServeOptions options;
    const char *problem = serve_options_read(arena, paths->home, &invocation->flags, &options);
    if (!problem && !options.flags.count) {
        Pairs running =
            serve_flags_decode(arena, json_get(daemon_query(arena, paths).record, "flags"));
        problem = serve_options_read(arena, paths->home, &running, &options);
    }
    Policy *policy = NULL;
    Strings warnings = {0};
    if (!problem)
        problem = configuration_load(arena, paths, &options, &policy, &warnings);
    for (size_t i = 0; i < warnings.count; i++)
        log_say(LOG_WARNING, "%s", warnings.items[i]);
    if (problem)
        log_fail(EXIT_USAGE, "%s", problem);
    return policy;
}

static int run_policy(Invocation *invocation) {
    Policy *policy = load_policy(invocation);
    if (!policy)
        return EXIT_USAGE;
    Text out = {.arena = invocation->arena};
    json_write_pretty(&out, policy_show(invocation->arena, policy));
    policy_unref(policy);
    return command_print(&out);
}

static void list_entries(Text *out) {
    text_add(out, "Rules:\n");
    for (Rule rule = RULE_NONE + 1; rule < RULE_COUNT; rule++)
        text_add_format(out, "  %s\n", rule_name(rule));
    text_add(out, "\nOther errors:\n");
    for (Trouble trouble = 0; trouble < TROUBLE_COUNT; trouble++)
        text_add_format(out, "  %s\n", catalog_trouble(trouble).name);
}

static int explain_request(Invocation *invocation) {
    const char *problem = command_find_paths(invocation);
    if (problem)
        return log_fail(EXIT_USAGE, "%s", problem);
    Policy *policy = load_policy(invocation);
    int status = policy ? explain_saved_request(invocation, policy) : EXIT_USAGE;
    policy_unref(policy);
    return status;
}

static int run_explain(Invocation *invocation) {
    Arena *arena = invocation->arena;
    if (command_flag(invocation, "request"))
        return explain_request(invocation);
    Text out = {.arena = arena};
    if (command_flag(invocation, "markdown")) {
        catalog_write_page(&out);
    } else if (!invocation->operands.count) {
        list_entries(&out);
    } else {
        const char *asked = strings_join(arena, &invocation->operands, " ");
        CatalogEntry entry = catalog_find(asked);
        if (!entry.name)
            entry = catalog_recognise(arena, asked);
        if (!entry.name)
            return log_fail(EXIT_USAGE, "no entry for `%s`; `container-gateway explain` lists them",
                            asked);
        catalog_write_entry(&out, &entry);
    }
    return command_print(&out);
}

static const Flag policy_flags[] = {
    {"policy", "FILE", "instead of ~/.config/container-gateway/policy.yaml"},
    {"extra-bind-root", "DIR", "another folder that containers may mount (repeatable)"},
    {0},
};

static const Flag explain_flags[] = {
    {"request", "FILE", "judge the HTTP request saved there (- for standard input)"},
    {"engine", "docker|podman", "judge it for this engine (default: by its path)"},
    {"policy", "FILE", "judge it under this policy"},
    {"markdown", NULL, "print the whole catalog"},
    {0},
};

const Command policy_command = {.name = "policy",
                                .summary = "Check the policy and print it as it applies here",
                                .flags = policy_flags,
                                .run = run_policy};
const Command explain_command = {.name = "explain",
                                 .summary = "Explain a rule or an error, or judge a saved request",
                                 .operands = "[RULE | ERROR MESSAGE]",
                                 .flags = explain_flags,
                                 .traits = COMMAND_NO_PATHS,
                                 .run = run_explain};
