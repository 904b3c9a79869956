/* A roster placement as job data for a PMIx server. Link with `pkg-config roster-pmix`. */
#ifndef ROSTER_PMIX_H
#define ROSTER_PMIX_H

#include <pmix_common.h>
#include <roster/roster.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Creates the array for PMIx_server_register_nspace(), which is the same on every node:
 *
 *   the job       its node and process maps, size, universe size, and counts of nodes and contexts
 *   each context  its number, size, largest size and first rank
 *   each node     its name, aliases, id, local peers, local size, first rank, ranks of all jobs,
 *                 and whether it is oversubscribed
 *   each rank     its context, its rank in that, on its node and in a session that has no earlier
 *                 job, and its node's name and id
 *
 * The standard requires more, which no map knows. The host adds these keys, each after PMIX_:
 *
 *   the job       SESSION_ID, NSPACE, JOBID, SERVER_NSPACE, SERVER_RANK
 *   each context  WDIR, APP_ARGV
 *   its own node  TMPDIR, NSDIR, LOCAL_PROCS
 *   each rank     SPAWNED, REINCARNATION; on its own node PROCDIR, LOCALITY_STRING, PACKAGE_RANK
 *
 * SESSION_ID must come before this array, or libpmix loses the universe size. The keys of a context
 * go into a further PMIX_APP_INFO_ARRAY with its number, and libpmix merges the two.
 *
 * Nodes keep the map's order. Those that hold no rank are left out, and the ids count the rest
 * from 0. A server finds its own node by name, so give PMIx_server_init() the map's spelling as
 * PMIX_HOSTNAME, and PMIX_HOSTNAME_KEEP_FQDN, without which OpenPMIx 6.1 cuts domains from names.
 * Binding, and so a rank's CPU set, is left to the host.
 *
 * Release the array with PMIX_INFO_FREE(*info, *count); it does not point into the map.
 *
 * A failure changes neither result, and is reported only by the status: PMIX_ERR_BAD_PARAM for a
 * NULL argument, a map with no rank, or a rank on a node beyond PMIx's 16 bits; else PMIX_ERR_NOMEM
 * or an error of libpmix. */
__attribute__((visibility("default"))) pmix_status_t roster_pmix_job_data(const roster_map* map,
                                                                          pmix_info_t** info,
                                                                          size_t* count);

/* The same for the server of the map's node at index `node`, in memory that grows with that node's
 * ranks and with the number of nodes. It has PMIX_NODE_LIST instead of the two maps, and
 * neither the ranks nor the local peers of other nodes. A client that asks for those gets
 * PMIX_ERR_NOT_FOUND, unless the host fetches them. Under PMIx 4, set PMIX_MCA_gds=hash before the
 * server starts: its default store needs every rank, and without them PMIx_Init() never returns.
 * `first_global_rank` is how many ranks the session's earlier jobs have had. */
__attribute__((visibility("default"))) pmix_status_t
roster_pmix_node_data(const roster_map* map, int64_t node, uint32_t first_global_rank,
                      pmix_info_t** info, size_t* count);

#ifdef __cplusplus
}
#endif

#endif
