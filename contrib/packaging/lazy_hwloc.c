/* Stands in for libhwloc in the bundle, and opens the bundle's copy at the first call. Most runs
 * make none, and that copy and its libxml2 take longer to load than the rest of roster.
 *
 * The functions that roster calls take at most six integers or pointers, and return one.
 */
#include <dlfcn.h>
#include <stddef.h>
#include <stdint.h>

/* build-portable.sh gives both: the copy's file name, and FORWARD(name) for each of its functions.
 */
#ifndef HWLOC_FILE
#define HWLOC_FILE "libhwloc.so"
#define FUNCTIONS FORWARD(hwloc_topology_init)
#endif

typedef intptr_t word;
typedef word (*function)(word, word, word, word, word, word);

static function find(const char* name) {
  void* library = dlopen("$ORIGIN/../lib/roster-libs/" HWLOC_FILE, RTLD_NOW | RTLD_LOCAL);
  return library != NULL ? (function)dlsym(library, name) : NULL;
}

/* Without the library the first call fails, and no other follows. */
#define FORWARD(name)                                         \
  word name(word a, word b, word c, word d, word e, word f) { \
    static _Atomic(function) found;                           \
    if (found == NULL) found = find("roster_" #name);         \
    return found != NULL ? found(a, b, c, d, e, f) : -1;      \
  }

FUNCTIONS /* NOLINT(misc-use-internal-linkage): hwloc.h declares them to their callers */
