/* Pairs the ring's births and deaths into the profile's lifetimes. */
#ifndef MONITOR_LIFETIMES_H
#define MONITOR_LIFETIMES_H

#include "profile/profile.h"

/* Call it while the history is frozen. It replaces the lifetimes that the profile has. */
void lifetimes_gather(profile *history);

#endif
