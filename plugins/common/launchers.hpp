// The launchers that differ only in the names of their variables.
#pragma once

#include <algorithm>
#include <array>

#include "adapter/host.hpp"

namespace roster::plugin {

struct Launcher {
  enum class Kind : std::uint8_t {
    plain,
    // Has a scheduler start one daemon on each host, and starts the tasks from those.
    with_daemons,
    // Writes the very names that `roster env` exports, and says where rank 0 is.
    with_rendezvous,
    // Has no size of its own, but may set PMI's beside its rank.
    with_pmi_size,
  };

  const char* name = nullptr;
  int priority = 0;
  Kind kind = Kind::plain;
  const char* mark = nullptr;  // must be set as well, where others use the same names
  TaskVariables variables;
  // Whether it is known to have bound no task; null if that is never known.
  bool (*is_unbound)(const Host&) = nullptr;
  const char* launch_id = nullptr;
};

inline bool always(const Host& /*host*/) { return true; }

// Open MPI 5 does not tell.
inline bool open_mpi_4_did_not_bind(const Host& host) {
  return host.variable("OMPI_MCA_orte_launch") && !host.variable("OMPI_MCA_orte_bound_at_launch");
}

// Intel's binds by default.
inline bool hydra_did_not_bind(const Host& host) {
  return host.variable("HYDRA_USER_PROVIDED_BINDING").text() != "1" &&
         !host.any_variable({"I_MPI_PIN_INFO", "I_MPI_PIN_MAPPING", "I_MPI_HYDRA_UUID"});
}

inline constexpr auto launchers = [] {
  using enum Launcher::Kind;
  return std::to_array<Launcher>({
      {"torchrun",
       100,
       with_rendezvous,
       "TORCHELASTIC_RUN_ID",
       {"RANK", "WORLD_SIZE", "LOCAL_RANK", "LOCAL_WORLD_SIZE", "GROUP_RANK"},
       always},
      {"deepspeed",
       95,
       with_rendezvous,
       "CROSS_RANK",
       {"RANK", "WORLD_SIZE", "LOCAL_RANK", "LOCAL_SIZE", "CROSS_RANK"},
       always},
      {"openmpi",
       90,
       with_daemons,
       nullptr,
       {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_RANK",
        "OMPI_COMM_WORLD_LOCAL_SIZE"},
       open_mpi_4_did_not_bind,
       "PMIX_NAMESPACE"},
      {"mvapich",
       85,
       with_daemons,
       nullptr,
       {"MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE", "MV2_COMM_WORLD_LOCAL_RANK",
        "MV2_COMM_WORLD_LOCAL_SIZE"}},
      {"hydra",
       80,
       with_daemons,
       "MPI_LOCALRANKID",
       {"PMI_RANK", "PMI_SIZE", "MPI_LOCALRANKID", "MPI_LOCALNRANKS"},
       hydra_did_not_bind},
      {"hydra_port",
       75,
       with_daemons,
       "MPI_LOCALRANKID",
       {"PMI_ID", nullptr, "MPI_LOCALRANKID", "MPI_LOCALNRANKS"},
       hydra_did_not_bind},
      // PALS_WORLD_SIZE is what users set for themselves.
      {"pals",
       40,
       with_pmi_size,
       nullptr,
       {"PALS_RANKID", "PALS_WORLD_SIZE", "PALS_LOCAL_RANKID", "PALS_LOCAL_SIZE", "PALS_NODEID"}},
      {"aprun", 35, plain, nullptr, {"ALPS_APP_PE"}},
      {"pmi", 30, plain, nullptr, {"PMI_RANK", "PMI_SIZE"}},
      // PLE_RANK_ON_NODE is Fujitsu's addition.
      {"pmix", 25, plain, nullptr, {"PMIX_RANK", nullptr, "PLE_RANK_ON_NODE"}},
      // roster's own launchers. The record has the local rank, where the launch has several hosts.
      {"roster",
       5,
       plain,
       nullptr,
       {"ROSTER_RANK", "ROSTER_SIZE", "ROSTER_RANK", "ROSTER_SIZE"},
       always},
  });
}();

// Then a scheduler's variables of a step or task describe the daemon, or were copied from the
// script.
inline bool under_launchers_daemon(const Host& host) {
  return std::any_of(launchers.begin(), launchers.end(), [&](const Launcher& row) {
    return row.kind == Launcher::Kind::with_daemons &&
           host.variable(row.mark != nullptr ? row.mark : row.variables.rank);
  });
}

}  // namespace roster::plugin
