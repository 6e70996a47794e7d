/* The process itself runs out of memory, so the library's own records fail too. */
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "engine/helpers.h"

EngineSuite(exhaustion);

static void limit_address_space(rlim_t bytes)
{
    struct rlimit limit;
    cr_assert_eq(getrlimit(RLIMIT_AS, &limit), 0);
    limit.rlim_cur = bytes < limit.rlim_max ? bytes : limit.rlim_max;
    cr_assert_eq(setrlimit(RLIMIT_AS, &limit), 0);
}

static rlim_t address_space_in_use(void)
{
    return strtoul(test_read_file("/proc/self/statm"), NULL, 10) * (rlim_t)sysconf(_SC_PAGESIZE);
}

/* Each way to make a tensor in turn. Only the first two add a buffer. */
static tidy_tensor make(tidy_tensor base, uintptr_t number)
{
    tidy_note note = sized_note(1 + number, 8);
    note.buffer_key = note.key;
    switch (number % 4) {
    case 0: return tidy_tensor_new(HOST, TIDY_U8, SHAPE(1, 1, 1, 1, 8));
    case 1: return tidy_note_add(&note);
    case 2: return view_bytes(base, 1);
    default: return tidy_variable_new(base, "name");
    }
}

static bool dispose_of(const tidy_tensor_info *info, void *context)
{
    (void)context;
    return tidy_dispose(info->tensor) == TIDY_OK;
}

Test(exhaustion, fails_requests_and_leaves_the_counters_right)
{
    if (address_space_in_use() > (rlim_t)1 << 40)
        cr_skip_test("a sanitizer needs its address space");
    tidy_scope scope = tidy_scope_begin("work");
    tidy_tensor base = new_bytes(8);
    limit_address_space(address_space_in_use() + (8 << 20));
    uint64_t tensors = 1;
    uint64_t buffers = 1;
    bool explained = true;
    for (uintptr_t number = 0, failures = 0; failures < 200; number++) {
        bool made = make(base, number).id;
        explained &= made || tidy_last_status() == TIDY_ERROR_OUT_OF_MEMORY;
        failures += !made;
        tensors += made;
        buffers += made && number % 4 < 2;
    }
    tidy_memory_info full = tidy_memory();
    tidy_status ended = tidy_scope_end(scope, NULL, 0);
    limit_address_space(RLIM_INFINITY);

    cr_assert(explained && ended == TIDY_OK && tensors > 1000);
    cr_assert(full.tensors == tensors && full.buffers == buffers && full.bytes == 8 * buffers);
    assert_ok(tidy_tensor_each(dispose_of, NULL));
    assert_memory(0, 0, 0);
}
