#include "stack/compiled/build.h"

#include <stdlib.h>

const char *build_module(const char *name, const char *source, const char *flags)
{
    const char *compiler = getenv("TEST_COMPILER");
    const char *script =
        test_format("ln -sfn '" PROGRAMS "' src && %s -D_GNU_SOURCE -fPIC %s -c src/%s -o %s.o && "
                    "%s -shared -Wl,--build-id %s %s.o -o %s",
                    compiler ? compiler : "cc", flags, source, name, compiler ? compiler : "cc",
                    flags, name, name);
    assert_status(test_execute((test_command){.words = WORDS("sh", "-c", script),
                                              .directory = test_folder()}),
                  0);
    return test_path(name);
}
