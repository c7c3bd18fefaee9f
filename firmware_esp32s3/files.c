/* The spool's files, on LittleFS. A file's new bytes are durable, and visible, once it is closed.
 */
#include "files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "esp_littlefs.h"
#include "port.h"

#ifndef SPOOL_FOLDER
#define SPOOL_FOLDER "/spool"
#endif
#define PARTITION "spool"

enum { SLACK_BYTES = 256 * 1024 }; /* for directories, and the copy that each append makes */

typedef struct {
    char text[sizeof SPOOL_FOLDER + SS_NAME_BYTES];
} path;

/* The file that is being appended to without syncing. Each sync would cost a sector's erase. */
static struct {
    char name[SS_NAME_BYTES]; /* empty if there is none */
    int descriptor;
} growing;

static path path_of(const char *name) {
    path result;
    snprintf(result.text, sizeof result.text, SPOOL_FOLDER "/%.*s", SS_NAME_BYTES - 1, name);
    return result;
}

static bool is_growing(const char *name) {
    return *growing.name && !strcmp(growing.name, name);
}

static bool close_growing(void) {
    const bool was_open = *growing.name;
    *growing.name = '\0';
    return !was_open || close(growing.descriptor) == 0;
}

static bool append(void *context, const char *name, const void *bytes, uint32_t size,
                   bool durable) {
    const bool was_growing = is_growing(name);
    const int descriptor = was_growing
                               ? growing.descriptor
                               : open(path_of(name).text, O_WRONLY | O_CREAT | O_APPEND, 0600);
    if (descriptor < 0) {
        return false;
    }
    const bool written = !size || write(descriptor, bytes, size) == (ssize_t)size;
    if (durable || !written) {
        return (was_growing ? close_growing() : close(descriptor) == 0) && written;
    }
    if (!was_growing) {
        close_growing();
        snprintf(growing.name, sizeof growing.name, "%s", name);
        growing.descriptor = descriptor;
    }
    return true;
}

int fw_files_open_for_reading(const char *name) {
    return open(path_of(name).text, O_RDONLY);
}

static int32_t read_part(void *context, const char *name, uint32_t offset, void *bytes,
                         uint32_t size) {
    if (is_growing(name) && !close_growing()) {
        return -1;
    }
    const int descriptor = fw_files_open_for_reading(name);
    if (descriptor < 0) {
        return errno == ENOENT ? 0 : -1;
    }
    const ssize_t count =
        lseek(descriptor, (off_t)offset, SEEK_SET) < 0 ? -1 : read(descriptor, bytes, size);
    close(descriptor);
    return count < 0 ? -1 : (int32_t)count;
}

static uint32_t size_of(void *context, const char *name) {
    if (is_growing(name)) {
        const off_t end = lseek(growing.descriptor, 0, SEEK_CUR);
        return end < 0 ? 0 : (uint32_t)end;
    }
    struct stat status;
    return stat(path_of(name).text, &status) == 0 ? (uint32_t)status.st_size : 0;
}

static void remove_file(void *context, const char *name) {
    if (is_growing(name)) {
        close_growing();
    }
    unlink(path_of(name).text);
}

static void list(void *context, ss_visit visit, void *visitor) {
    DIR *folder = opendir(SPOOL_FOLDER);
    if (!folder) {
        return;
    }
    for (const struct dirent *entry; (entry = readdir(folder));) {
        if (entry->d_type == DT_REG && strlen(entry->d_name) < SS_NAME_BYTES) {
            visit(visitor, entry->d_name, size_of(context, entry->d_name));
        }
    }
    closedir(folder);
}

/* If it cannot mount, every append fails, and the status says that storage is failing. */
void fw_files_open(ss_port *port) {
    const esp_partition_t *partition =
        esp_partition_find_first(ESP_PARTITION_TYPE_DATA, ESP_PARTITION_SUBTYPE_ANY, PARTITION);
    ESP_ERROR_CHECK(partition ? ESP_OK : ESP_ERR_NOT_FOUND);
    const esp_vfs_littlefs_conf_t config = {
        .base_path = SPOOL_FOLDER, .partition_label = PARTITION, .format_if_mount_failed = true};
    ESP_ERROR_CHECK_WITHOUT_ABORT(esp_vfs_littlefs_register(&config));
    port->spool_bytes = partition->size - SLACK_BYTES;
    port->append = append;
    port->read = read_part;
    port->size = size_of;
    port->remove = remove_file;
    port->list = list;
}
