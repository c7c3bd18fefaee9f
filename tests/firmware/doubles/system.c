/* Tasks are threads. `psram` gives the board PSRAM. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "esp_idf.h"

void trace(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    flockfile(stdout);
    vprintf(format, arguments);
    putchar('\n');
    fflush(stdout);
    funlockfile(stdout);
    va_end(arguments);
}

bool world_has(const char *file) {
    return access(file, F_OK) == 0;
}

void require(bool condition, const char *what) {
    if (!condition) {
        esp_system_abort(what);
    }
}

void esp_system_abort(const char *why) {
    trace("abort %s", why);
    _exit(1);
}

int main(void) {
    const pid_t test = getppid();
    app_main();
    while (getppid() == test) {
        sleep(1);
    }
    _exit(0);
}

typedef struct {
    void (*run)(void *);
    void *argument;
} task;

static void *run_task(void *started) {
    const task *self = started;
    self->run(self->argument);
    esp_system_abort("a task returned");
    return NULL;
}

BaseType_t xTaskCreatePinnedToCore(void (*run)(void *), const char *name, uint32_t stack_bytes,
                                   void *argument, unsigned priority, void *handle, int core) {
    task *started = malloc(sizeof *started);
    pthread_t thread;
    *started = (task){run, argument};
    trace("task %s core %d", name, core);
    return pthread_create(&thread, NULL, run_task, started) == 0;
}

void vTaskDelay(TickType_t ticks) {
    usleep(ticks * 1000);
}

struct queue {
    pthread_mutex_t lock;
    pthread_cond_t filled;
    unsigned length, item_size, count;
    char items[];
};

QueueHandle_t xQueueCreate(unsigned length, unsigned item_size) {
    struct queue *queue = malloc(sizeof *queue + length * item_size);
    *queue =
        (struct queue){PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, length, item_size, 0};
    return queue;
}

BaseType_t xQueueSend(QueueHandle_t queue, const void *item, TickType_t ticks) {
    require(ticks == 0, "nothing may wait for room in a queue");
    pthread_mutex_lock(&queue->lock);
    const bool room = queue->count < queue->length;
    if (room) {
        memcpy(queue->items + queue->count++ * queue->item_size, item, queue->item_size);
        pthread_cond_signal(&queue->filled);
    }
    pthread_mutex_unlock(&queue->lock);
    return room;
}

BaseType_t xQueueReceive(QueueHandle_t queue, void *item, TickType_t ticks) {
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    const int64_t nanoseconds = until.tv_nsec + ticks * INT64_C(1000000);
    until.tv_sec += nanoseconds / 1000000000;
    until.tv_nsec = nanoseconds % 1000000000;
    pthread_mutex_lock(&queue->lock);
    if (ticks && !queue->count) {
        pthread_cond_timedwait(&queue->filled, &queue->lock, &until);
    }
    const bool any = queue->count;
    if (any) {
        memcpy(item, queue->items, queue->item_size);
        memmove(queue->items, queue->items + queue->item_size, --queue->count * queue->item_size);
    }
    pthread_mutex_unlock(&queue->lock);
    return any;
}

int esp_reset_reason(void) {
    return ESP_RST_POWERON;
}

void esp_restart(void) {
    trace("restart");
    _exit(0);
}

const esp_app_desc_t *esp_app_get_description(void) {
    static const esp_app_desc_t description = {"1.2.3"};
    return &description;
}

esp_err_t esp_efuse_mac_get_default(uint8_t *mac) {
    memcpy(mac, "\x02\x00\x00\xab\xcd\xef", 6);
    return ESP_OK;
}

int64_t esp_timer_get_time(void) {
    static int64_t boot_us; /* the first call comes before there is a second task */
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    const int64_t now_us = now.tv_sec * INT64_C(1000000) + now.tv_nsec / 1000;
    if (!boot_us) {
        boot_us = now_us;
    }
    return now_us - boot_us;
}

uint32_t esp_cpu_get_cycle_count(void) {
    return (uint32_t)(esp_timer_get_time() * 240);
}

/* Without a source of entropy, every boot draws the same numbers. */
void bootloader_random_enable(void) {
    trace("entropy on");
    srand((unsigned)getpid());
}

void bootloader_random_disable(void) {
    trace("entropy off");
}

uint32_t esp_random(void) {
    return (uint32_t)rand();
}

void *heap_caps_calloc(size_t count, size_t size, uint32_t kind) {
    if (kind == MALLOC_CAP_SPIRAM && !world_has("psram")) {
        return NULL;
    }
    trace("allocate %zu %s", count * size, kind == MALLOC_CAP_SPIRAM ? "psram" : "internal");
    return calloc(count, size);
}

size_t heap_caps_get_free_size(uint32_t kind) {
    return 65536;
}

esp_err_t esp_task_wdt_add(void *task) {
    trace("watchdog on");
    return ESP_OK;
}

esp_err_t esp_task_wdt_reset(void) {
    static unsigned count;
    if (++count == 2) {
        trace("watchdog fed");
    }
    return ESP_OK;
}

static int (*print_log)(const char *, va_list) = vprintf;

void esp_log_set_vprintf(int (*print)(const char *, va_list)) {
    print_log = print;
}

void log_error(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    print_log(format, arguments);
    va_end(arguments);
}
