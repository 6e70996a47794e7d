#include "cli/progress.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <unistd.h>

#include "base/text.h"

enum { DELAY_US = 500000, PERIOD_US = 125000, MAX_COLUMNS = 64 };

static const char erase[] = "\r\033[K";

/* The handler draws, so the line keeps moving inside one long call, such as a search for symbols.
 */
static char line[MAX_COLUMNS];
static volatile sig_atomic_t draws;
static bool running;
static struct sigaction earlier_action;

static void put(const char *bytes, size_t size)
{
    if (write(STDERR_FILENO, bytes, size) < 0) return;
}

static void draw(int number)
{
    static const char spokes[] = "|/-\\";
    int saved_errno = errno;
    (void)number;
    /* A job in the background leaves the terminal alone. */
    pid_t foreground = tcgetpgrp(STDERR_FILENO);
    if (foreground < 0 || foreground == getpgrp()) {
        draws = draws % 4 + 1;
        put(erase, sizeof erase - 1);
        put((char[]){spokes[draws - 1], ' '}, 2);
        put(line, strlen(line));
    }
    errno = saved_errno;
}

static bool is_wanted(void)
{
    const char *terminal = getenv("TERM");
    return isatty(STDERR_FILENO) && !(terminal && strcmp(terminal, "dumb") == 0);
}

void progress_show(const char *format, ...)
{
    if (!running && !is_wanted()) return;
    sigset_t alarm;
    sigset_t mask;
    sigemptyset(&alarm);
    sigaddset(&alarm, SIGALRM);
    sigprocmask(SIG_BLOCK, &alarm, &mask);
    text words = text_over(line, sizeof line);
    va_list arguments;
    va_start(arguments, format);
    text_add(&words, "tidyscope: ");
    text_vformat(&words, format, arguments);
    va_end(arguments);
    if (!running) {
        sigaction(SIGALRM, &(struct sigaction){.sa_handler = draw, .sa_flags = SA_RESTART},
                  &earlier_action);
        setitimer(ITIMER_REAL, &(struct itimerval){{0, PERIOD_US}, {0, DELAY_US}}, NULL);
    }
    running = true;
    sigprocmask(SIG_SETMASK, &mask, NULL);
}

void progress_end(void)
{
    if (!running) return;
    running = false;
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
    sigaction(SIGALRM, &earlier_action, NULL);
    if (draws) put(erase, sizeof erase - 1);
    draws = 0;
}
