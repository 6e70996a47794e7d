#include "fixture.h"
#include "stack/capture.h"

unsigned library_capture(void);

unsigned library_capture(void)
{
    return stack_capture(__builtin_frame_address(0));
}
