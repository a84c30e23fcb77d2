#include "gateway/tar/sandbox.h"

#include "common/system/confine.h"
#include "gateway/tar/protocol.h"

#include <errno.h>
#include <sys/resource.h>

/* The sanitizers map terabytes, and read /proc when they report. */
#if defined(__SANITIZE_ADDRESS__)
#define SANITIZED 1
#elif defined(__has_feature)
#if __has_feature(address_sanitizer)
#define SANITIZED 1
#endif
#endif

#ifdef __GLIBC__
typedef __rlimit_resource_t Resource;
#else
typedef int Resource;
#endif

static bool limit(Resource resource, rlim_t most) {
    struct rlimit now;
    return getrlimit(resource, &now) == 0 &&
           (now.rlim_cur <= most || setrlimit(resource, &(struct rlimit){most, most}) == 0);
}

#if defined(__linux__) && !defined(SANITIZED) && (defined(__x86_64__) || defined(__aarch64__))

#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#ifdef __x86_64__
#define NATIVE_ARCH AUDIT_ARCH_X86_64
#else
#define NATIVE_ARCH AUDIT_ARCH_AARCH64
#endif

#define LOAD(member) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, member))
#define RETURN(action) BPF_STMT(BPF_RET | BPF_K, action)
#define ALLOW(call) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_##call, 0, 1), RETURN(SECCOMP_RET_ALLOW)

static bool keep_only_descriptors(void) {
    struct sock_filter filter[] = {
        LOAD(arch),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, NATIVE_ARCH, 1, 0),
        RETURN(SECCOMP_RET_KILL_PROCESS),
        LOAD(nr),
        ALLOW(read),
        ALLOW(write),
        ALLOW(brk),
        ALLOW(mmap),
        ALLOW(mremap),
        ALLOW(munmap),
        ALLOW(futex),
        ALLOW(exit_group),
        RETURN(SECCOMP_RET_ERRNO | EPERM),
    };
    struct sock_fprog program = {COUNT(filter), filter};
    /* EINVAL: this kernel, or an emulator, has no filters. */
    return limit(RLIMIT_AS, (rlim_t)1 << 30) &&
           (prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0 || errno == EINVAL);
}

#elif defined(SANITIZED)

static bool keep_only_descriptors(void) {
    return true;
}

#else

static bool keep_only_descriptors(void) {
    return limit(RLIMIT_NOFILE, 0) && limit(RLIMIT_NPROC, 0);
}

#endif

bool sandbox_enter(void) {
    (void)confine(&(Confinement){0});
    return limit(RLIMIT_CORE, 0) && limit(RLIMIT_FSIZE, (rlim_t)TAR_OUTPUT_GIB_MAX << 30) &&
           keep_only_descriptors();
}
