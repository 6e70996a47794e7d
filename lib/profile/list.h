/* The profiles of several processes. All zero is an empty list. */
#ifndef PROFILE_LIST_H
#define PROFILE_LIST_H

#include "profile/profile.h"

typedef ARRAY(profile) profile_list;

void profile_list_destroy(profile_list *profiles);

#endif
