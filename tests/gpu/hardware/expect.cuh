// What the runtime-API checks share. A failed expectation is printed, and the checks go on.
#ifndef HARDWARE_EXPECT_CUH
#define HARDWARE_EXPECT_CUH

#include <cstdio>
#include <cstring>
#include <tidyscope/tidyscope.h>

inline int failures;

inline void expect_equal(unsigned long long actual, unsigned long long wanted, const char *words,
                         int line)
{
    if (actual == wanted) return;
    std::fprintf(stderr, "line %d: %s is %llu, and not %llu\n", line, words, actual, wanted);
    failures++;
}

#define EXPECT_EQUAL(actual, wanted) expect_equal(actual, wanted, #actual, __LINE__)
#define EXPECT(condition) expect_equal(static_cast<bool>(condition), true, #condition, __LINE__)
#define OK(call) expect_equal(call, 0, #call, __LINE__)

// Prints the kernels that `body` launches, and gives whether a name holds `wanted`.
template <typename Body> bool launches(const char *wanted, Body body)
{
    tidy_profile *profile = tidy_profile_begin();
    body();
    OK(tidy_profile_end(profile));
    bool seen = false;
    for (size_t i = 0; profile && i < profile->kernel_count; i++) {
        const char *name = profile->kernels[i]->name;
        std::printf("launched %s\n", name);
        seen |= std::strstr(name, wanted) && std::strcmp(name, "(unnamed)") != 0;
    }
    tidy_profile_dispose(profile);
    return seen;
}

#endif
