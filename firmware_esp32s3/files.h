#ifndef FILES_H
#define FILES_H

/* Opens a file of the spool, from any task. Returns a descriptor, or a negative number. */
int fw_files_open_for_reading(const char *name);

#endif
