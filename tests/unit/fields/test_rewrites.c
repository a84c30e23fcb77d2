/* What allowed bodies become, and the refusals that depend on the policy or on a limit. JSON is
 * written with single quotes here. tests/e2e/test_rules.py has the other refusals. */
#include "tests/unit/fields/trial.h"
#include "tests/unit/unit.h"

#define HOST(fields) "{'Image':'a','HostConfig':{" fields "}}"
#define TOP(fields) "{'Image':'a'," fields "}"
#define SPEC(fields) "{'image':'a'," fields "}"
#define ENDPOINTS(entries) "'NetworkingConfig':{'EndpointsConfig':{" entries "}}"

typedef enum {
    BUILT_IN,
    GENEROUS,
    LIMITED
} PolicyName;

typedef struct {
    Place place;
    const char *body;
    /* Pieces of the outcome as `describe` writes it, separated by `|`; after `!`, one it lacks. */
    const char *expected;
    PolicyName policy;
    BodyKind kind;     /* a container if unset */
    const char *image; /* its inspect reply */
    bool has_binds;
} Case;

static const Case cases[] = {
    {ON_DOCKER, "{'iMAGE':'a','hostconfig':{'init':true,'Novel':{'a':0}},'Cmd':null}",
     "'Image':'a'|'HostConfig':{'Init':true|!Novel|!Cmd"},
    {ON_DOCKER, "{'Image':'a'}",
     "'NetworkMode':'<magpie-default-1>'|'CapDrop':['MKNOD']|project-root':'/project'|"
     "project':'-project'|!warning"},
    {ON_DOCKER, TOP("'Entrypoint':[],'Cmd':'ls'"), "'Entrypoint':[]|'Cmd':'ls'"},
    {ON_DOCKER, HOST("'Memory':9007199254740993"), "9007199254740993"},
    {ON_DOCKER, HOST("'Memory':1e3"), "refused malformed"},
    {ON_DOCKER, HOST("'ContainerIDFile':'/etc/passwd'"), "'HostConfig'|!passwd"},
    {ON_LIBPOD, SPEC("'httpproxy':true,'sdnotifyMode':'container','containerCreateCommand':['x']"),
     "'httpproxy':false|'privileged':false|'sdnotifyMode':'ignore'|!CreateCommand"},

    {ON_DOCKER, HOST("'CapAdd':['cap_mknod','NET_RAW']"), "'CapAdd':['NET_RAW']|warning"},
    {ON_COMPAT, HOST("'CapAdd':['NET_RAW']"), "refused cap-add"},
    {ON_DOCKER, HOST("'SecurityOpt':['label:disable']"), "'SecurityOpt':[]|warning"},
    {ON_DOCKER, HOST("'Privileged':true,'Binds':['/s:/s']"), "'Privileged':false|asked privileged"},

    {ON_DOCKER, HOST("'PortBindings':{'1/tcp':[],'2/tcp':[{'HostIp':'0::0'}],'3/tcp':null}"),
     "'1/tcp':[{'HostIp':'127.0.0.1'}]|'2/tcp':[{'HostIp':'::1'}]|'3/"
     "tcp':[{'HostIp':'127.|warning"},
    {ON_DOCKER, HOST("'PortBindings':{'1/tcp':[{'HostIp':'127.0.0.1'}]}"), "127.0.0.1|!warning"},
    {ON_DOCKER, HOST("'PortBindings':{'1/tcp':[{'HostIp':'127.1'}]}"), "refused publish-address"},
    {ON_DOCKER, TOP("'ExposedPorts':{'7-8/udp':{}},'HostConfig':{'PublishAllPorts':true}"),
     "'PublishAllPorts':false|'8/udp':[{'HostIp':'127.0.0.1'}]|'80/tcp':[{'HostIp':'127.0.0.1'}]",
     .image = "{'Config':{'ExposedPorts':{'80':{}}}}"},
    {ON_LIBPOD,
     SPEC("'publish_image_ports':true,'expose':{'80':'tcp,udp'},"
          "'portmappings':[{'container_port':79,'range':2}]"),
     "{'container_port':80,'protocol':'udp','host_ip':'127.0.0.1'}|!'protocol':'tcp'",
     .image = "{}"},
    {ON_DOCKER, TOP("'ExposedPorts':{'1-1024':{}},'HostConfig':{'PublishAllPorts':true}"),
     "'1024/tcp'", .image = "{}"},
    {ON_DOCKER, TOP("'ExposedPorts':{'1-1025':{}},'HostConfig':{'PublishAllPorts':true}"),
     "refused resource-limit", .image = "{}"},

    {ON_DOCKER, TOP(ENDPOINTS("'default':{'NetworkID':'other'}")), "'<magpie-default-1>':{}"},
    {ON_DOCKER, TOP(ENDPOINTS("'back':null")), "'NetworkMode':'<back>'|!magpie-default"},
    {ON_DOCKER, TOP(ENDPOINTS("'default':{},'bridge':{}")), "refused ambiguous-field"},
    {ON_DOCKER, TOP("'HostConfig':{'NetworkMode':'none'}," ENDPOINTS("'none':{}")), "'none'|!<"},
    {ON_DOCKER, HOST("'NetworkMode':'podman'"), "'<podman>'"},
    {ON_COMPAT, HOST("'NetworkMode':'podman'"), "'<magpie-default-1>'"},
    {ON_DOCKER, HOST("'NetworkMode':'container:db','PidMode':'container:db'"),
     "'NetworkMode':'container:<db>'|'PidMode':'container:<own db>'"},
    {ON_DOCKER, HOST("'Links':['/db:sql']"), "'Links':[]|-1>':{'Links':['db:sql']}|uses <db>"},
    {ON_LIBPOD, SPEC("'netns':{}"), "'nsmode':'bridge'|'Networks':{'<magpie-default-1>':{}}"},
    {ON_LIBPOD, SPEC("'pod':'p'"), "'pod':'<own p>'|!Networks"},
    {ON_ROOTLESS, SPEC("'netns':{}"), "'netns':{}|!Networks"},
    {ON_ROOTLESS, SPEC("'netns':{'nsmode':'bridge'}"), "<magpie-default-1>"},
    {ON_LIBPOD, "{'name':'p'}", "<magpie-default-1>|named p", .kind = BODY_POD},
    {ON_LIBPOD, "{'no_infra':true}", "'labels'|!Networks", .kind = BODY_POD},
    {ON_DOCKER, "{'Name':'0123456789ab'}", "'CheckDuplicate':true", .kind = BODY_NETWORK},
    {ON_DOCKER, "{'IPAM':{'Config':[{'Subnet':'172.31.0.0/16'},{'Subnet':'fd00:1::/64'}]}}",
     "172.31", .kind = BODY_NETWORK},
    {ON_DOCKER, "{'IPAM':{'Config':[{'Subnet':'172.32.0.0/16'}]}}", "refused network",
     .kind = BODY_NETWORK},
    {ON_DOCKER, "{'IPAM':{'Config':[{'Subnet':'10.0.0.0/7'}]}}", "refused network",
     .kind = BODY_NETWORK},
    {ON_LIBPOD, SPEC("'name':'db'"), "named db"},

    {ON_DOCKER, TOP("'Volumes':{'/b/':{},'/e':{}},'HostConfig':{'Binds':['/a:/b/.:ro,z','v:/c']}"),
     "bind /a /b ro z make|'Binds':['v:/c']|'Volumes':{'/e':{}}|uses <v>|targets /c /e|anonymous"},
    {ON_DOCKER, HOST("'Mounts':[{'Type':'bind','Source':'/a,b','Target':'/b'}]"),
     "bind /a,b /b rw - keep|'Mounts':[]|!anonymous"},
    {ON_LIBPOD,
     SPEC("'mounts':[{'type':'bind','source':'/a','destination':'/b','options':['ro']}]"),
     "bind /a /b ro - keep|'mounts':[]"},
    {ON_LIBPOD, SPEC("'volumes':[{'Name':'v','Dest':'/v','Options':['U']}]"), "uses <own v>"},
    {ON_COMPAT,
     HOST("'Binds':['/a:/b'],'Tmpfs':{'/b/c':'tmpcopyup,exec','/bc':''},'Mounts':[{'Type':'tmpfs',"
          "'Target':'/b/d','TmpfsOptions':{'Mode':448}}]"),
     "'/b/c':'exec,notmpcopyup','/bc':'','/b/d':'rw,mode=700,notmpcopyup'|'Mounts':[]"},
    {ON_DOCKER, HOST("'VolumesFrom':['db:ro']"), "from <own db> ro|'VolumesFrom':[]"},
    {ON_DOCKER, "{'Image':'a'}", "anonymous", .image = "{'Config':{'Volumes':{'/v':{}}}}"},

    {ON_DOCKER, TOP("'Env':['A']"), "'Env':['A']"},
    {ON_COMPAT, TOP("'Env':['A','B=*']"), "'Env':['B=*']|'UnsetEnv':['A']"},
    {ON_COMPAT, TOP("'Env':['hunter2*']"), "refused env-host|!hunter2"},
    {ON_LIBPOD, SPEC("'envmerge':'hunter2'"), "refused env-host|!hunter2"},
    {ON_COMPAT, "{'Image':'a'}", "'Image':'12ab'|!UnsetEnvAll",
     .image = "{'Id':'sha256:12ab','RepoTags':['a'],'Config':{'Env':['A=1']}}"},
    {ON_COMPAT, TOP("'Env':['A=mine','C']"),
     "'Image':'a'|['A=mine','B=2','PATH=|'UnsetEnvAll':true",
     .image = "{'Id':'1','RepoTags':['a','b'],'Config':{'Env':['A=1','B=1','B=2','C=3']}}"},
    {ON_LIBPOD, "{'image':'a'}", "'env':{'A':'1','PATH'|'unsetenvall':true|!*",
     .image = "{'Id':'1','Config':{'Env':['*','A=1']}}"},
    {ON_COMPAT, "{'Image':'a'}",
     "magpie.binds':''|'PODMAN_SYSTEMD_UNIT':''|project-root':'/project'",
     .image = "{'Config':{'Labels':{'org.apache.magpie.binds':'x','PODMAN_SYSTEMD_UNIT':'x',"
              "'org.apache.magpie.project-root':'/other'}}}"},
    {ON_DOCKER, "{}", "project-root':''|project':''|binds':''", .kind = BODY_COMMIT},

    {ON_DOCKER, HOST("'RestartPolicy':{'Name':'on-failure','MaximumRetryCount':3}"),
     "'RestartPolicy':{'Name':'no'}|warning", .has_binds = true},
    {ON_DOCKER, "{'RestartPolicy':{'Name':'always'}}", "{'Name':'no'}", .kind = BODY_UPDATE,
     .has_binds = true},
    {ON_LIBPOD, "{'image':'a'}", "'restart_policy':'no'|!warning", .has_binds = true},
    {ON_LIBPOD, SPEC("'health_check_on_failure_action':3,'startupHealthConfig':{'Retries':1}"),
     "!on_failure|!Retries|warning", .has_binds = true},
    {ON_LIBPOD, "{'health_on_failure':'restart','health_startup_retries':1}", "{}|warning",
     .kind = BODY_UPDATE, .has_binds = true},

    {ON_DOCKER, HOST("'CapAdd':['cap_sys_ptrace','MKNOD']"),
     "!CapDrop|capabilities\\':[\\'SYS_PTRACE\\',\\'MKNOD", GENEROUS},
    {ON_DOCKER, HOST("'CapAdd':['ALL']"), "refused cap-add", GENEROUS},
    {ON_DOCKER, HOST("'DeviceRequests':[{'Count':-1,'Capabilities':[['gpu']]}]"), "gpu=all",
     GENEROUS},
    {ON_LIBPOD, SPEC("'devices':[{'path':'/dev/dri/card0:/dev/x:r'}]"), "allowances", GENEROUS},
    {ON_LIBPOD, SPEC("'devices':[{'path':'/dev/dri/../sda'}]"), "refused devices", GENEROUS},
    {ON_COMPAT, HOST("'Devices':[{'PathOnHost':'/dev/dri/a:b'}]"), "refused ambiguous", GENEROUS},
    {ON_LIBPOD, SPEC("'seccomp_profile_path':'unconfined','selinux_opts':['disable']"),
     "'selinux_opts':['disable']|!warning", GENEROUS},
    {ON_DOCKER, HOST("'MaskedPaths':[]"), "'MaskedPaths':[]|systempaths", GENEROUS},
    {ON_DOCKER, HOST("'PublishAllPorts':true,'PortBindings':{'1':[{'HostIp':'192.168.1.5'}]}"),
     "'PublishAllPorts':true|'HostIp':'192.168.1.5'", GENEROUS},
    {ON_DOCKER, HOST("'future':[1],'Novel':2"), "'future':[1],'Novel':2", GENEROUS},
    {ON_DOCKER, TOP("'Future':1"), "refused unknown-field", GENEROUS},
    {ON_DOCKER, TOP("'Binds':['/:/h']"), "refused ambiguous-field", GENEROUS},

    {ON_DOCKER, HOST("'Memory':0,'PidsLimit':0"),
     "'Memory':1000|'PidsLimit':50|'CpuPeriod':100000|'CpuQuota':150000", LIMITED},
    {ON_LIBPOD, "{'image':'a'}", "'memory':{'limit':1000}|'quota':150000|'pids':{'limit':50}",
     LIMITED},
    {ON_DOCKER, HOST("'Memory':1000,'NanoCpus':1500000000,'PidsLimit':7"),
     "'PidsLimit':7|!CpuQuota", LIMITED},
    {ON_DOCKER, HOST("'Memory':1001"), "refused resource-limit", LIMITED},
    {ON_DOCKER, HOST("'Memory':18446744073709551616"), "refused resource-limit", LIMITED},
    {ON_DOCKER, HOST("'MemorySwap':-1"), "refused resource-limit", LIMITED},
    {ON_DOCKER, HOST("'NanoCpus':1500000001"), "refused resource-limit", LIMITED},
    {ON_DOCKER, HOST("'CpuQuota':1501,'CpuPeriod':1000"), "refused resource-limit", LIMITED},
    {ON_DOCKER, HOST("'NanoCpus':9999"), "refused resource-limit", LIMITED},
    {ON_LIBPOD, "{'pids':{}}", "{'pids':{'limit':50}}", LIMITED, BODY_UPDATE},
    {ON_COMPAT, HOST("'Binds':['/project:/etc/']"), "refused bind-mount"},
    {ON_DOCKER, HOST("'PidsLimit':-1"), "refused resource-limit", LIMITED},
    {ON_DOCKER, "{'Memory':0,'CpuQuota':0}", "{'Memory':0,'CpuQuota':0}", LIMITED, BODY_UPDATE},
    {ON_DOCKER, "{'CpuPeriod':1000,'PidsLimit':0}", "'CpuQuota':1500|'PidsLimit':50", LIMITED,
     BODY_UPDATE},
    {ON_LIBPOD, "{'cpu':{'quota':-1}}", "refused resource-limit", LIMITED, BODY_UPDATE},
    {ON_LIBPOD, "{'memory':{'limit':0}}", "{'memory':{'limit':1000}}", LIMITED, BODY_UPDATE},
};

static char *with_quotes(const char *text, char from, char to) {
    char *copy = arena_copy(test_arena, text);
    for (char *quote = copy; (quote = strchr(quote, from));)
        *quote = to;
    return copy;
}

static Json *parse(const char *text) {
    const char *problem = NULL;
    Json *value = json_parse(test_arena, bytes_of(with_quotes(text, '\'', '"')), &problem);
    ck_assert_msg(value, "%s: %s", text, problem);
    return value;
}

/* The findings and the body, with each reference resolved to <NAME> or <own NAME>. */
static const char *describe(const Trial *trial) {
    const Verdict *verdict = &trial->judge.verdict;
    if (!trial->allowed)
        return arena_format(test_arena, "refused %s: %s", rule_name(verdict->rule),
                            verdict->detail);
    const Findings *found = &trial->findings;
    Text out = {.arena = test_arena};
    for (const Reference *used = found->references; used; used = used->next) {
        const char *id = arena_format(test_arena, "%s<%s%s>", used->prefix ? used->prefix : "",
                                      used->owner_only ? "own " : "", used->name);
        if (used->slot)
            *used->slot = id;
        else
            text_add_format(&out, "uses %s; ", id);
    }
    for (const Bind *bind = found->binds; bind; bind = bind->next)
        text_add_format(&out, "bind %s %s %s %c %s; ", bind->source, bind->target,
                        bind->read_only ? "ro" : "rw", bind->relabel ? bind->relabel : '-',
                        bind->make_source ? "make" : "keep");
    for (const VolumesFrom *from = found->volumes_from; from; from = from->next)
        text_add_format(&out, "from %s %s; ", from->container, from->read_only ? "ro" : "rw");
    text_add_format(&out, "targets %s; named %s; %s%s%s",
                    strings_join(test_arena, &found->other_targets, " "),
                    found->name ? found->name : "-", found->anonymous_volumes ? "anonymous; " : "",
                    found->asked_privileged ? "asked privileged; " : "",
                    verdict->warnings.count ? "warning; " : "");
    json_write(&out, trial->request.body);
    return with_quotes(text_string(&out), '"', '\'');
}

START_TEST(a_body_has_its_outcome) {
    const Case *item = &cases[_i];
    const Policy policies[] = {{.references = 0}, generous_policy(test_arena), limited_policy()};
    Trial *trial = trial_run(test_arena, item->place, item->kind ? item->kind : BODY_CONTAINER,
                             &policies[item->policy], parse(item->body));
    if (trial->allowed && item->image)
        trial->allowed =
            body_judge_image(&trial->judge, &trial->request, parse(item->image), &trial->findings);
    if (item->has_binds)
        body_forbid_unseen_starts(&trial->judge, &trial->request);
    if (trial->allowed)
        ck_assert_pstr_eq(trial_instability(trial, item->place), NULL);
    const char *outcome = describe(trial);
    ck_assert_msg(trial->allowed != text_starts(item->expected, "refused"), "%s", outcome);
    Strings pieces = strings_split(test_arena, item->expected, '|');
    for (size_t i = 0; i < pieces.count; i++) {
        bool lacks = *pieces.items[i] == '!';
        ck_assert_msg(!strstr(outcome, pieces.items[i] + lacks) == lacks, "%s: %.2000s",
                      pieces.items[i], outcome);
    }
}
END_TEST

START_TEST(a_grant_that_is_taken_back_stops_the_next_start) {
    static const char *const bodies[] = {HOST("'CapAdd':['SYS_PTRACE']"),
                                         HOST("'Devices':[{'PathOnHost':'/dev/fuse'}]"),
                                         HOST("'SecurityOpt':['seccomp:unconfined']"),
                                         HOST("'PortBindings':{'80':[]}"), HOST("'Future':1")};
    Policy policy = generous_policy(test_arena);
    Trial *trial = trial_run(test_arena, ON_DOCKER, BODY_CONTAINER, &policy, parse(bodies[_i]));
    const Json *labels = body_labels(test_arena, &trial->request);
    ck_assert(trial->allowed && body_allowances_hold(&trial->judge, labels));
    policy = (Policy){0};
    ck_assert(body_allowances_hold(&trial->judge, parse("{'" LABEL_ALLOWANCES "':''}")));
    ck_assert(!body_allowances_hold(&trial->judge, labels));
    ck_assert(strstr(trial->judge.verdict.detail, "no longer grants"));
}
END_TEST

START_TEST(counts_are_limited) {
    static const struct {
        const char *field, *prefix;
        int most;
    } lists[] = {{"Binds", "/a:/", BODY_MOUNTS_MAX},
                 {"VolumesFrom", "db", BODY_REFERENCES_MAX - 1 /* the network */}};
    for (int past = 0; past <= 1; past++) {
        Json *body = parse(HOST("")), *list = json_new(test_arena, JSON_ARRAY);
        json_set(json_get(body, "HostConfig"), lists[_i].field, list);
        for (int i = 0; i < lists[_i].most + past; i++)
            json_push(list, json_new_string(test_arena,
                                            arena_format(test_arena, "%s%d", lists[_i].prefix, i)));
        const Trial *trial = trial_run(test_arena, ON_DOCKER, BODY_CONTAINER, NULL, body);
        ck_assert_int_eq(trial->judge.verdict.rule, past ? RULE_RESOURCE_LIMIT : RULE_NONE);
    }
}
END_TEST

START_TEST(a_default_variable_yields_to_the_clients) {
    Trial *trial = trial_run(test_arena, _i ? ON_LIBPOD : ON_DOCKER, BODY_CONTAINER, NULL,
                             parse(_i ? SPEC("'env':{'AB':'1'}") : TOP("'Env':['AB=1']")));
    body_default_env(test_arena, &trial->request, "AB", "2");
    body_default_env(test_arena, &trial->request, "A", "3");
    ck_assert(strstr(describe(trial), _i ? "{'AB':'1','A':'3'}" : "['AB=1','A=3']"));
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, a_body_has_its_outcome, 0, COUNT(cases));
    tcase_add_loop_test(tests, a_grant_that_is_taken_back_stops_the_next_start, 0, 5);
    tcase_add_loop_test(tests, counts_are_limited, 0, 2);
    tcase_add_loop_test(tests, a_default_variable_yields_to_the_clients, 0, 2);
}
