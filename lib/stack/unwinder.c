#include "stack/unwinder.h"

#define UNW_LOCAL_ONLY
#include <dlfcn.h>
#include <errno.h>
#include <libunwind.h>
#include <link.h>
#include <linux/futex.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#include "base/lock.h"
#include "stack/binding.h"

/* An unwinder's addresses are integers. */
/* NOLINTBEGIN(performance-no-int-to-ptr) */

enum { LEAST_PAGE_BYTES = 4096, MAX_OWN_FRAMES = 64 };

/* unw_backtrace is not among these: its cache outlives dlclose, and cannot be flushed. */
typedef struct libunwind_api {
    unw_addr_space_t *space;
    __typeof__(unw_get_accessors) *get_accessors;
    __typeof__(unw_init_local) *init_local;
    __typeof__(unw_step) *step;
    __typeof__(unw_get_reg) *get_reg;
    __typeof__(unw_get_proc_info_by_ip) *get_proc_info_by_ip;
    __typeof__(unw_flush_cache) *flush_cache;
} libunwind_api;

static const binding bindings[] = {
    BINDING(libunwind_api, space, unw_local_addr_space),
    BINDING(libunwind_api, get_accessors, unw_get_accessors),
    BINDING(libunwind_api, init_local, unw_init_local),
    BINDING(libunwind_api, step, unw_step),
    BINDING(libunwind_api, get_reg, unw_get_reg),
    BINDING(libunwind_api, get_proc_info_by_ip, unw_get_proc_info_by_ip),
    BINDING(libunwind_api, flush_cache, unw_flush_cache),
    {0}};

enum { UNTRIED, LOADED, ABSENT };

static atomic_int state;
static libunwind_api api;
static int (*stock_access)(unw_addr_space_t, unw_word_t, unw_word_t *, int, void *);
static _Atomic pthread_t user;
static uintptr_t readable_page;
static bool symbolic;
static unw_context_t context; /* large, and the host's stack may be small */
static unw_cursor_t cursor;

/* libunwind is about to hold a pointer to our code. */
static void stay_loaded(void)
{
    Dl_info self;
    struct link_map *module = NULL;
    if (dladdr1(&context, &self, (void **)&module, RTLD_DL_LINKMAP) && module->l_name[0])
        (void)dlopen(module->l_name, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
}

bool unwinder_load(void)
{
    static lock publishing;
    if (atomic_load(&state) == UNTRIED) {
        libunwind_api found = {0};
        bool loaded = binding_open("libunwind.so.8", bindings, &found);
        if (loaded) stay_loaded();
        lock_take(&publishing);
        if (atomic_load(&state) == UNTRIED) {
            api = found;
            atomic_store(&state, loaded ? LOADED : ABSENT);
        }
        lock_drop(&publishing);
    }
    return atomic_load(&state) == LOADED;
}

__attribute__((no_sanitize("address", "thread"))) bool unwinder_read(uintptr_t address,
                                                                     uintptr_t *out_word)
{
    if (address % sizeof address || address < LEAST_PAGE_BYTES) return false;
    if (address / LEAST_PAGE_BYTES != readable_page) {
        /* This has the kernel read the word, and wakes and moves nobody. */
        uint32_t other = 0;
        if (syscall(SYS_futex, address, FUTEX_CMP_REQUEUE_PRIVATE, 0, 0, &other, 0) < 0 &&
            errno == EFAULT)
            return false;
        readable_page = address / LEAST_PAGE_BYTES;
    }
    *out_word = *(const uintptr_t *)address;
    return true;
}

/* Rules are found by letting libunwind step over symbols in place of values. Each register holds a
 * multiple of SYMBOL, and a load adds LOADED_FROM to its address, so that a result shows its
 * making. */
#define SYMBOL ((uint64_t)1 << 40)
#define LOADED_FROM (64 * SYMBOL)

/* libunwind's own reader tests memory by writing it to a pipe that it opened once. In a host that
 * has closed and reused those descriptors, that would corrupt a file. The host's own use of
 * libunwind stays as it was. */
static int access_memory(unw_addr_space_t space, unw_word_t address, unw_word_t *value, int write,
                         void *argument)
{
    if (!pthread_equal(atomic_load_explicit(&user, memory_order_relaxed), pthread_self()))
        return stock_access(space, address, value, write, argument);
    if (write) return -UNW_EINVAL;
    if (symbolic && address - (uintptr_t)&context >= sizeof context) {
        *value = (unw_word_t)(address + LOADED_FROM);
        return 0;
    }
    uintptr_t word = 0;
    if (!unwinder_read(address, &word)) return -UNW_EINVAL;
    *value = word;
    return 0;
}

void unwinder_begin(void)
{
    if (!stock_access) {
        unw_accessors_t *accessors = api.get_accessors(*api.space);
        stock_access = accessors->access_mem;
        atomic_thread_fence(memory_order_release);
        accessors->access_mem = access_memory;
    }
    readable_page = 0;
    atomic_store_explicit(&user, pthread_self(), memory_order_relaxed);
}

void unwinder_end(void)
{
    atomic_store_explicit(&user, 0, memory_order_relaxed);
}

void unwinder_flush(void)
{
    api.flush_cache(*api.space, 0, 0);
}

static uint64_t register_value(int number)
{
    unw_word_t value = 0;
    return api.get_reg(&cursor, number, &value) == 0 ? value : 0;
}

#ifdef __x86_64__

#define SP_SYMBOL (1 * SYMBOL)
#define FP_SYMBOL (2 * SYMBOL)
#define OTHER_SYMBOL (4 * SYMBOL)

static void never_run(void)
{
}

/* makecontext plants a return address that no call precedes, so what unwind information is found
 * for it belongs to some other function. */
static uintptr_t fiber_start(void)
{
    static uintptr_t address;
    if (address) return address;
    uintptr_t stack[32] = {0};
    context = (ucontext_t){.uc_stack = {.ss_sp = stack, .ss_size = sizeof stack}};
    makecontext(&context, never_run, 0);
    address = *(const uintptr_t *)context.uc_mcontext.gregs[REG_RSP];
    return address;
}

static bool is_offset_from(uint64_t value, uint64_t symbol, int32_t *out_offset)
{
    int64_t offset = (int64_t)(value - symbol);
    if (offset < -(1 << 30) || offset > 1 << 30 || offset % 8 != 0) return false;
    *out_offset = (int32_t)offset;
    return true;
}

static unwind_rule read_rule(uint64_t ip, uint64_t cfa, uint64_t fp)
{
    unwind_rule rule = {.saves_fp = fp != FP_SYMBOL};
    if (is_offset_from(cfa, SP_SYMBOL, &rule.cfa_offset)) rule.kind = UNWIND_FIXED;
    if (is_offset_from(cfa, FP_SYMBOL, &rule.cfa_offset)) rule.kind = UNWIND_FRAMED;
    if (is_offset_from(cfa, FP_SYMBOL + LOADED_FROM, &rule.cfa_offset))
        rule.kind = UNWIND_REALIGNED;
    uint64_t base = rule.kind == UNWIND_FIXED ? SP_SYMBOL : FP_SYMBOL;
    bool fp_is_known = rule.saves_fp ? is_offset_from(fp, base + LOADED_FROM, &rule.fp_offset)
                                     : rule.kind == UNWIND_FIXED;
    if (!fp_is_known || ip != cfa - 8 + LOADED_FROM) rule.kind = UNWIND_OTHER;
    return rule;
}

static bool is_signal_return(uintptr_t address)
{
    static const unsigned char sigreturn[] = {0x48, 0xc7, 0xc0, 0x0f, 0, 0, 0, 0x0f, 0x05};
    uintptr_t words[2] = {0};
    uintptr_t first = address / 8 * 8;
    return unwinder_read(first, &words[0]) && unwinder_read(first + 8, &words[1]) &&
           memcmp((const char *)words + address % 8, sigreturn, sizeof sigreturn) == 0;
}

static unwind_rule derive_rule(uintptr_t return_address)
{
    unwind_rule rule = {UNWIND_OTHER};
    if (is_signal_return(return_address)) return rule;
    greg_t *registers = context.uc_mcontext.gregs;
    for (size_t i = 0; i < NGREG; i++) registers[i] = OTHER_SYMBOL;
    registers[REG_RSP] = SP_SYMBOL;
    registers[REG_RBP] = FP_SYMBOL;
    registers[REG_RIP] = (greg_t)return_address;
    symbolic = true;
    int stepped = api.init_local(&cursor, &context) == 0 ? api.step(&cursor) : -1;
    if (stepped == 0) rule.kind = UNWIND_LAST;
    if (stepped > 0)
        rule = read_rule(register_value(UNW_REG_IP), register_value(UNW_REG_SP),
                         register_value(UNW_X86_64_RBP));
    symbolic = false;
    return rule;
}

#define READ_CONTEXT getcontext

#else

static uintptr_t fiber_start(void)
{
    return 0;
}

static bool is_signal_return(uintptr_t address)
{
    (void)address;
    return false;
}

static unwind_rule derive_rule(uintptr_t return_address)
{
    (void)return_address;
    return (unwind_rule){UNWIND_OTHER};
}

#define READ_CONTEXT unw_getcontext

#endif

unwind_rule unwinder_rule(uintptr_t return_address)
{
    unw_proc_info_t procedure;
    if (return_address == fiber_start()) return (unwind_rule){.kind = UNWIND_LAST};
    if (api.get_proc_info_by_ip(*api.space, return_address - 1, &procedure, NULL) < 0)
        return (unwind_rule){.kind = UNWIND_UNKNOWN};
    return derive_rule(return_address);
}

size_t unwinder_walk(const void *entry_frame, bool (*is_last)(uintptr_t address),
                     uintptr_t *out_addresses, size_t capacity)
{
    /* Apart from the others, since `is_last` may ask for a rule. */
    static unw_context_t origin;
    static unw_cursor_t walker;
    if (READ_CONTEXT(&origin) != 0 || api.init_local(&walker, &origin) != 0) return 0;
    unw_word_t value = 0;
    for (int own = 0; value <= (uintptr_t)entry_frame; own++) {
        if (own == MAX_OWN_FRAMES || api.step(&walker) <= 0) return 0;
        api.get_reg(&walker, UNW_REG_SP, &value);
    }
    size_t count = 0;
    bool interrupted = false;
    while (api.get_reg(&walker, UNW_REG_IP, &value) == 0 && value) {
        out_addresses[count++] = value + interrupted;
        if (count == capacity || is_last(value + interrupted) || api.step(&walker) <= 0) break;
        interrupted = is_signal_return(value);
    }
    return count;
}

/* NOLINTEND(performance-no-int-to-ptr) */
