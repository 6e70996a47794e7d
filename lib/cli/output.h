/* What the command prints. */
#ifndef CLI_OUTPUT_H
#define CLI_OUTPUT_H

#include "cli/request.h"

/* One line on stderr, made printable. */
void output_problem(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* These say why on stderr when they fail. */
bool output_text(const text *content, int fd);
/* To `path`, or to `fd` if that is NULL. */
bool output_report(const request *asked, const report *verdict, const char *path, int fd);

#endif
