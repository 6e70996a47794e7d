/* Looks for what tidyscope works with. Each finder adds what it found, such as a path, or else what
 * is wrong if it knows more than that the thing is absent. Finders load drivers, which may crash or
 * hang: call them through survey_run. */
#ifndef CLI_SURVEY_H
#define CLI_SURVEY_H

#include "base/text.h"

/* `wanted` is a name, or several between spaces. */
typedef bool survey_finder(const char *probe_folder, const char *wanted, text *out_detail);

survey_finder survey_probe;   /* a file in the probes' folder */
survey_finder survey_library; /* one that loads, by its soname */
survey_finder survey_engine;  /* a pattern, under the usual prefixes; it is not loaded */
survey_finder survey_package; /* in a node_modules here or further up */
survey_finder survey_program; /* in PATH; "$NAME" is a variable that may name one */
survey_finder survey_driver;
survey_finder survey_cupti;

/* In a process of its own, with a time limit. */
bool survey_run(survey_finder *finder, const char *probe_folder, const char *wanted,
                text *out_detail);

#endif
