#ifndef TOUR_H
#define TOUR_H

#include <roster/roster.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Returns the first failure, and aborts on a wrong answer. `plugins` is a folder or NULL. */
roster_status tour(const char* plugins);

#ifdef __cplusplus
}
#endif

#endif
