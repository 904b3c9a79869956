/* A roster placement as job data for a PMIx server. Link with `pkg-config roster-pmix`. */
#ifndef ROSTER_PMIX_H
#define ROSTER_PMIX_H

#include <pmix_common.h>
#include <roster/roster.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Makes the array for PMIx_server_register_nspace(), which is the same on every node:
 *
 *   the job       its node and process maps, size, universe size, and counts of nodes and contexts
 *   each context  its number, size and first rank
 *   each node     its name, id, local peers, local size, first rank, and ranks of all jobs
 *   each rank     its context, its rank in that and on its node, and its node's name and id
 *
 * Nodes keep the map's order. Those that hold no rank are left out, and the ids count the rest
 * from 0. A server finds its own node by name, so give PMIx_server_init() the map's spelling as
 * PMIX_HOSTNAME. Binding, and so a rank's CPU set, is left to the host.
 *
 * Release the array with PMIX_INFO_FREE(*info, *count); it does not point into the map.
 *
 * A failure changes neither result, and is told by the status alone: PMIX_ERR_BAD_PARAM for a NULL
 * argument, a map with no rank, or a rank on a node beyond PMIx's 16 bits; else PMIX_ERR_NOMEM or
 * an error of libpmix. */
__attribute__((visibility("default"))) pmix_status_t roster_pmix_job_data(const roster_map* map,
                                                                          pmix_info_t** info,
                                                                          size_t* count);

#ifdef __cplusplus
}
#endif

#endif
