#include "profile/list.h"

void profile_list_destroy(profile_list *profiles)
{
    for (size_t i = 0; i < profiles->count; i++) profile_destroy(&profiles->items[i]);
    array_destroy(profiles);
}
