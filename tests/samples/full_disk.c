/* For LD_PRELOAD. Counts the writes of a process and its children below the working folder, in the file $WRITES. The
   disk is full from write number $FULL_AT on. A rename needs no room, so it fails only if it is that very write. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

static int *count;
static char home[4096];

__attribute__((constructor)) static void start(void) {
  const int file = open(getenv("WRITES"), O_RDWR);
  count = mmap(NULL, sizeof *count, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  close(file);
  if (getcwd(home, sizeof home) == NULL) abort();
}

static int fails(const char *path, int needs_room) {
  if (count == NULL || (path[0] == '/' && strncmp(path, home, strlen(home)) != 0)) return 0;
  const int late = __atomic_add_fetch(count, 1, __ATOMIC_SEQ_CST) - atoi(getenv("FULL_AT"));
  return late == 0 || (late > 0 && needs_room);
}

static int fails_on(int file) {
  char entry[32], path[4096] = "";
  snprintf(entry, sizeof entry, "/proc/self/fd/%d", file);
  return readlink(entry, path, sizeof path - 1) > 0 && path[0] == '/' && fails(path, 1);
}

#define WRAP(type, name, parameters, arguments, is_failing, failure)             \
  type name parameters {                                                         \
    if (!(is_failing)) return ((type(*) parameters)dlsym(RTLD_NEXT, #name))arguments; \
    errno = ENOSPC;                                                              \
    return failure;                                                              \
  }

WRAP(ssize_t, write, (int to, const void *bytes, size_t size), (to, bytes, size), fails_on(to), -1)
WRAP(ssize_t, writev, (int to, const struct iovec *parts, int size), (to, parts, size), fails_on(to), -1)
WRAP(ssize_t, sendfile, (int to, int from, off_t *at, size_t size), (to, from, at, size), fails_on(to), -1)
WRAP(ssize_t, copy_file_range, (int from, off64_t *start, int to, off64_t *at, size_t size, unsigned flags),
     (from, start, to, at, size, flags), fails_on(to), -1)
WRAP(FILE *, fopen64, (const char *path, const char *mode), (path, mode), mode[0] != 'r' && fails(path, 1), NULL)
WRAP(int, mkdir, (const char *path, mode_t mode), (path, mode), access(path, F_OK) != 0 && fails(path, 1), -1)
WRAP(char *, mkdtemp, (char *path), (path), fails(path, 1), NULL)
WRAP(int, link, (const char *from, const char *to), (from, to), fails(to, 1), -1)
WRAP(int, rename, (const char *from, const char *to), (from, to), fails(to, 0), -1)
