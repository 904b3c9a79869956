#include "runtime.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A site may put words around the version, or in its place. */
static bool is_same_series(void) {
  const char* digits = prte_version_string + strcspn(prte_version_string, "0123456789");
  char* dot = NULL;
  const long major = strtol(digits, &dot, 10);
  return *dot != '.' ||
         (major == PRTE_VERSION_MAJOR && strtol(dot + 1, NULL, 10) == PRTE_VERSION_MINOR);
}

#define SAME_SIZE(type) (PMIX_CLASS(type)->cls_sizeof == sizeof(type))

/* These have also changed within a series, and they change with PMIx's. */
static bool has_same_structures(void) {
  return SAME_SIZE(prte_node_t) && SAME_SIZE(prte_job_t) && SAME_SIZE(prte_proc_t) &&
         SAME_SIZE(prte_app_context_t) && SAME_SIZE(prte_job_map_t);
}

/* PRRTE keeps its interfaces' numbers when it reshapes them, so its own check is no help. */
bool fits_running_prrte(const char* what) {
  if (is_same_series() && has_same_structures()) return true;
  (void)fprintf(stderr,
                "roster: warning: the %s stands aside, since it was built for PRRTE %ld.%ld.%ld "
                "and does not fit this PRRTE %.40s\n",
                what, PRTE_VERSION_MAJOR, PRTE_VERSION_MINOR, PRTE_VERSION_RELEASE,
                prte_version_string);
  return false;
}
