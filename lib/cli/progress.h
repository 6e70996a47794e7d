/* One line on a terminal's stderr that says what is taking long. Quick work never shows it. */
#ifndef CLI_PROGRESS_H
#define CLI_PROGRESS_H

/* Says what is being done now. It uses SIGALRM until progress_end, so start no command between. */
void progress_show(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Takes the line away. Call it before any other output. */
void progress_end(void);

#endif
