/* Runs a command as if tidyscope were not there: it has the same streams, terminal, process group
 * and signal state, and gets the signals that are sent to us. */
#ifndef CLI_LAUNCH_H
#define CLI_LAUNCH_H

#include <stdint.h>

typedef struct launch_outcome {
    int error; /* the errno that kept it from starting, or 0 */
    uint64_t pid;
    uint64_t start_unix_ns;
    int signal; /* that it died of, or 0 */
    int status; /* as a shell gives it: 128 + signal, 127 if not found, 126 if not runnable */
} launch_outcome;

/* Call it first. It makes a closed pipe an error and not a signal, and remembers what a command
 * should inherit instead. */
void launch_prepare(void);

/* Waits for the command, whose words end with NULL. */
launch_outcome launch_command(const char *const *words);

/* Ends this process by the signal, and leaves no core. */
void launch_die_of(int signal_number);

#endif
