#ifndef TOUR_H
#define TOUR_H

#include <roster/roster.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Aborts on a wrong answer. `plugins` is a folder or NULL. Where memory runs out, it goes on with
 * the same handles if `recover`, which may be NULL, returns true; else it returns that failure. */
roster_status tour(const char* plugins, int (*recover)(void));

#ifdef __cplusplus
}
#endif

#endif
