/* Preloaded into the functions: the time of day is whatever the file WALL_CLOCK_FILE says. */

#define _GNU_SOURCE
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

int clock_gettime(clockid_t clock, struct timespec *now) {
    /* Network timeouts run on the monotonic clock, and must stay real. */
    if (clock != CLOCK_REALTIME) {
        return syscall(SYS_clock_gettime, clock, now);
    }
    long long nanoseconds;
    FILE *file = fopen(getenv("WALL_CLOCK_FILE"), "r");
    if (!file || fscanf(file, "%lld", &nanoseconds) != 1) {
        abort();
    }
    fclose(file);
    now->tv_sec = nanoseconds / 1000000000;
    now->tv_nsec = nanoseconds % 1000000000;
    return 0;
}
