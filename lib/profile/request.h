/* Puts a failed request into words, for the caller's error text and for the finding alike. */
#ifndef PROFILE_REQUEST_H
#define PROFILE_REQUEST_H

#include "base/text.h"
#include "profile/profile.h"

/* "Concat asked gpu for 156 MiB (float32[1,3688,3688,3]), but 3.86 GiB of its 4 GiB are in use" */
void request_describe(const profile_event *failure, const char *device, text *out_text);

#endif
