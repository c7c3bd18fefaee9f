#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <time.h>

#include "esp_cpu.h"
#include "esp_timer.h"
#include "port.h"

static uint64_t uptime_ms(void *context) {
    return (uint64_t)esp_timer_get_time() / 1000;
}

static uint64_t unix_ms(void *context) {
    struct timeval now;
    gettimeofday(&now, NULL);
    return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_usec / 1000;
}

static int32_t utc_offset_s(void *context, const char *zone, uint64_t unix_s) {
    const char *current = getenv("TZ");
    if (!current || strcmp(current, zone)) { /* newlib's setenv leaks the value that it replaces */
        setenv("TZ", zone, 1);
        tzset();
    }
    const time_t time = (time_t)unix_s;
    struct tm local, utc; /* newlib has no tm_gmtoff */
    localtime_r(&time, &local);
    gmtime_r(&time, &utc);
    const int days =
        local.tm_year == utc.tm_year ? local.tm_yday - utc.tm_yday : local.tm_year - utc.tm_year;
    return ((days * 24 + local.tm_hour - utc.tm_hour) * 60 + local.tm_min - utc.tm_min) * 60;
}

static uint32_t cycles(void *context) {
    return esp_cpu_get_cycle_count();
}

void fw_clock_open(ss_port *port) {
    port->uptime_ms = uptime_ms;
    port->unix_ms = unix_ms;
    port->utc_offset_s = utc_offset_s;
    port->cycles = cycles;
}
