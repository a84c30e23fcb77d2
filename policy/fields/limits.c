/* The policy's `limits`: each is a container's default, and the most that it may ask for. */
#include "policy/fields/checks.h"

#include <inttypes.h>

enum {
    CPU_PERIOD_DEFAULT = 100000, /* microseconds */
    CPU_PERIOD_MAX = 1000000,
    NANO = 1000000000,
    NANO_CPUS_MIN = NANO / 100
};

/* Where a number stands: Docker's key, and libpod's group and key. */
typedef struct {
    const char *docker, *group, *libpod;
} Setting;

static const Setting memory = {"Memory", "memory", "limit"},
                     swap = {"MemorySwap", "memory", "swap"}, pids = {"PidsLimit", "pids", "limit"},
                     cpu_quota = {"CpuQuota", "cpu", "quota"},
                     cpu_period = {"CpuPeriod", "cpu", "period"};

static bool is_update(const Walk *walk) {
    return walk->request->route->body == BODY_UPDATE;
}

static const Json *setting_get(Walk *walk, const Setting *setting) {
    const Json *holder = walk_host_settings(walk);
    if (!walk_is_libpod(walk))
        return json_get(holder, setting->docker);
    if (!is_update(walk))
        holder = json_get(holder, "resource_limits");
    return JSON_AT(holder, setting->group, setting->libpod);
}

static void setting_put(Walk *walk, const Setting *setting, int64_t number) {
    Json *holder = walk_host_settings(walk);
    if (walk_is_libpod(walk) && !is_update(walk))
        holder = json_ensure(walk->arena, holder, "resource_limits", JSON_OBJECT);
    if (walk_is_libpod(walk))
        holder = json_ensure(walk->arena, holder, setting->group, JSON_OBJECT);
    json_set(holder, walk_spell(walk, setting->docker, setting->libpod),
             json_new_integer(walk->arena, number));
}

/* A negative number asks for no limit at all. */
static bool within(Walk *walk, const Json *asked, int64_t most, const char *policy_key) {
    int64_t number = json_integer_or(asked, -1);
    if (!asked || (number >= 0 && number <= most))
        return true;
    return judge_refuse(walk->judge, RULE_RESOURCE_LIMIT,
                        "%s %s is past limits.%s in the policy; ask for at most %" PRId64,
                        asked->key, asked->text, policy_key, most);
}

/* In an update, what is absent stays as it is, and so does a zero in Docker's plain numbers. */
static bool is_unchanged(const Walk *walk, const Setting *setting, const Json *asked) {
    if (!is_update(walk))
        return false;
    if (!walk_is_libpod(walk))
        return setting == &pids ? !asked : json_is_empty(asked);
    /* These releases forget every limit that an update does not repeat. */
    int version = walk->judge->engine->version;
    if (version >= VERSION(5, 1, 0) && version < VERSION(5, 4, 0))
        return false;
    /* An empty `pids` is read as a limit of zero, which is none. */
    return setting == &pids ? !json_get(walk->request->body, pids.group) : !asked;
}

static bool hold(Walk *walk, const Setting *setting, int64_t most, const char *policy_key) {
    const Json *asked = setting_get(walk, setting);
    if (json_is_empty(asked) && !is_unchanged(walk, setting, asked))
        setting_put(walk, setting, most);
    return within(walk, asked, most, policy_key);
}

static bool hold_memory(Walk *walk, int64_t most) {
    /* The engines' own default for memory and swap together is twice the memory. */
    int64_t most_with_swap = most > INT64_MAX / 2 ? INT64_MAX : 2 * most;
    return hold(walk, &memory, most, "memory") &&
           within(walk, setting_get(walk, &swap), most_with_swap, "memory");
}

/* The default is a quota, since Docker refuses a NanoCpus above the machine's count. */
static bool hold_cpus(Walk *walk, int64_t most) {
    const Json *nano = json_get(walk_host_settings(walk), "NanoCpus");
    const Json *quota = setting_get(walk, &cpu_quota), *period = setting_get(walk, &cpu_period);
    if (!within(walk, nano, most, "cpus") || !within(walk, period, CPU_PERIOD_MAX, "cpus"))
        return false;
    /* The engines round so small a share down to a quota of zero, which is none. */
    if (!json_is_empty(nano) && json_integer_or(nano, 0) < NANO_CPUS_MIN)
        return judge_refuse(walk->judge, RULE_RESOURCE_LIMIT,
                            "NanoCpus %s is too small to be enforced; ask for at least 0.01 CPUs",
                            nano->text);
    if (!json_is_empty(nano) && json_is_empty(quota) && json_is_empty(period))
        return true;
    if (is_unchanged(walk, &cpu_quota, quota) && is_unchanged(walk, &cpu_period, period))
        return true;
    /* Both are always sent: either alone would combine with what the container has. */
    int64_t length = json_is_empty(period) ? CPU_PERIOD_DEFAULT : json_integer_or(period, 0);
    int64_t most_quota = most / NANO * length + most % NANO * length / NANO;
    setting_put(walk, &cpu_period, length);
    if (json_is_empty(quota))
        setting_put(walk, &cpu_quota, most_quota ? most_quota : 1);
    return within(walk, setting_get(walk, &cpu_quota), most_quota, "cpus");
}

bool finish_limits(Walk *walk) {
    const Policy *policy = walk->judge->policy;
    return (!policy->limits.memory_bytes || hold_memory(walk, policy->limits.memory_bytes)) &&
           (!policy->limits.nano_cpus || hold_cpus(walk, policy->limits.nano_cpus)) &&
           (!policy->limits.pids || hold(walk, &pids, policy->limits.pids, "pids"));
}

bool check_oom_score(Walk *walk, Json *value) {
    return json_integer_or(value, -1) >= 0 ||
           field_refuse(walk, RULE_RESOURCE_LIMIT, value->text,
                        "would have the kernel kill the user's programs first; use 0 or more");
}
