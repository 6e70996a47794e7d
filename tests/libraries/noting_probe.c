/* Preloaded as a probe is. It notes one tensor before the program's constructors run. */
#include <tidyscope/tidyscope.h>

__attribute__((constructor)) static void note_one(void)
{
    static char key;
    tidy_keep(tidy_note_new(&key, tidy_device_foreign("engine"), TIDY_U8, 0, NULL));
}
