// Task identity, from the table of launchers, and the MPI launchers' lines.
#include "common/launchers.hpp"

#include "adapter/table.hpp"
#include "mpi.hpp"

namespace roster::plugin {
namespace {

Outcome read_task(const Host& host, const Launcher& launcher) {
  if (launcher.mark != nullptr && !host.variable(launcher.mark)) {
    return not_mine(cat(launcher.mark, " is not set"));
  }
  const bool raw = launcher.kind == Launcher::Kind::with_rendezvous;
  if (raw) {
    host.tell_text(ROSTER_FACT_MAIN_HOST, host.raw_variable("MASTER_ADDR"));
    host.tell(ROSTER_FACT_MAIN_PORT, host.raw_variable("MASTER_PORT"), 1, UINT16_MAX);
  }
  TaskVariables names = launcher.variables;
  if (const Setting rank = host.variable(names.rank);
      rank && launcher.kind == Launcher::Kind::with_pmi_size &&
      rank.text() == host.variable("PMI_RANK").text() && host.variable("PMI_SIZE")) {
    names.size = "PMI_SIZE";
  }
  Outcome outcome = host.read_task(names, raw);
  if (!outcome.why_not_mine && launcher.is_unbound != nullptr && launcher.is_unbound(host))
    host.set(ROSTER_FACT_TRAITS, ROSTER_TRAIT_UNBOUND);
  if (!outcome.why_not_mine && launcher.launch_id != nullptr)
    host.tell_text(ROSTER_FACT_STEP_ID, host.variable(launcher.launch_id));
  if (!outcome.why_not_mine && host.variable("PMI_FD")) {
    host.tell(ROSTER_FACT_ABORT_DESCRIPTOR, host.variable("PMI_FD"));
    host.set_text(ROSTER_FACT_ABORT_MESSAGE, "cmd=abort exitcode={status}");
  }
  return outcome;
}

int read_row(const roster_reader* self, const roster_host* table) {
  return guarded(table, [&](const Host& host) {
    return read_task(host, *static_cast<const Launcher*>(self->data));
  });
}

constexpr std::array starters{reader<start_by_pals>(ROSTER_ROLE_START, "pals", 60),
                              reader<start_by_open_mpi>(ROSTER_ROLE_START, "openmpi", 50),
                              reader<start_by_hydra>(ROSTER_ROLE_START, "hydra", 40)};

constexpr auto readers = [] {
  std::array<roster_reader, launchers.size() + starters.size()> rows{};
  std::copy(starters.begin(), starters.end(), rows.begin() + launchers.size());
  for (std::size_t i = 0; i < launchers.size(); ++i) {
    const Launcher& row = launchers[i];
    rows[i] = {sizeof(roster_reader), ROSTER_ROLE_TASK, row.name, row.priority, read_row, &row};
  }
  return rows;
}();

}  // namespace
}  // namespace roster::plugin

#define NODE_LAUNCHERS "torchrun torch.distributed.run torch.distributed.launch"

ROSTER_WAKES_ON(
    "TORCHELASTIC_RUN_ID CROSS_RANK "
    "OMPI_COMM_WORLD_RANK MV2_COMM_WORLD_RANK MPI_LOCALRANKID PALS_RANKID "
    "ALPS_APP_PE PMI_RANK PMIX_RANK ROSTER_RANK " NODE_LAUNCHERS);

const roster_plugin* roster_plugin_query() {
  static constexpr roster_plugin plugin = roster::plugin::table<roster::plugin::readers>(
      "launchers",
      "OMPI_COMM* OMPI_WORLD_* OMPI_UNIVERSE_SIZE OMPI_APP_* OMPI_NUM_APP_CTX OMPI_FIRST_RANKS "
      "OMPI_FILE_LOCATION OMPI_MCA_orte_* OMPI_MCA_ess* OMPI_MCA_pmix OMPI_MCA_initial_wdir "
      "OMPI_MCA_num_procs PRTE_LAUNCHED PMIX_[!M]* PMI_* MPI_LOCAL* HYDI_* "
      "MPIR_CVAR_CH3_INTERFACE_HOSTNAME I_MPI_INFO* I_MPI_PIN_INFO I_MPI_PIN_MAPPING "
      "I_MPI_HYDRA_UUID MV2_COMM_WORLD_* PALS_* ALPS_APP_PE PLE_RANK_ON_NODE",
      "srun mpirun mpiexec jsrun aprun", NODE_LAUNCHERS);
  return &plugin;
}
