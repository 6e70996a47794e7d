/* The man page, made from the tables behind --help. */
#ifndef CLI_MANUAL_H
#define CLI_MANUAL_H

#include "cli/request.h"

void manual_write(const request_verb *const *verbs, size_t count, text *out_page);

#endif
