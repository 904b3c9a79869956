// Task identity from launchers that differ only in the names of their variables.
#include "adapter/table.hpp"

namespace roster::plugin {
namespace {

struct Launcher {
  const char* name = nullptr;
  int priority = 0;
  const char* mark = nullptr;  // must be set as well, where others use the same names
  TaskVariables variables;
  // It writes the very names that `roster env` exports, and says where rank 0 is.
  bool sets_rendezvous = false;
};

// The innermost layer has the highest priority. Schedulers' own launchers lie between 65 and 50.
constexpr std::array<Launcher, 9> launchers{{
    {"torchrun",
     100,
     "TORCHELASTIC_RUN_ID",
     {"RANK", "WORLD_SIZE", "LOCAL_RANK", "LOCAL_WORLD_SIZE", "GROUP_RANK"},
     true},
    {"openmpi",
     90,
     nullptr,
     {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_RANK",
      "OMPI_COMM_WORLD_LOCAL_SIZE"}},
    {"mvapich",
     85,
     nullptr,
     {"MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE", "MV2_COMM_WORLD_LOCAL_RANK",
      "MV2_COMM_WORLD_LOCAL_SIZE"}},
    {"hydra",
     80,
     "MPI_LOCALRANKID",
     {"PMI_RANK", "PMI_SIZE", "MPI_LOCALRANKID", "MPI_LOCALNRANKS"}},
    {"hydra_port",
     75,
     "MPI_LOCALRANKID",
     {"PMI_ID", nullptr, "MPI_LOCALRANKID", "MPI_LOCALNRANKS"}},
    {"pals",
     40,
     nullptr,
     {"PALS_RANKID", "PALS_WORLD_SIZE", "PALS_LOCAL_RANKID", "PALS_LOCAL_SIZE", "PALS_NODEID"}},
    {"aprun", 35, nullptr, {"ALPS_APP_PE"}},
    {"pmi", 30, nullptr, {"PMI_RANK", "PMI_SIZE"}},
    // PLE_RANK_ON_NODE is Fujitsu's addition.
    {"pmix", 25, nullptr, {"PMIX_RANK", nullptr, "PLE_RANK_ON_NODE"}},
}};

Outcome read_task(const Host& host, const Launcher& launcher) {
  if (launcher.mark != nullptr && !host.variable(launcher.mark)) {
    return not_mine(cat(launcher.mark, " is not set"));
  }
  if (launcher.sets_rendezvous) {
    host.set_text(ROSTER_FACT_MAIN_HOST, host.raw_variable("MASTER_ADDR").text());
    host.set(ROSTER_FACT_MAIN_PORT, host.raw_variable("MASTER_PORT").number(1, UINT16_MAX));
  }
  return host.read_task(launcher.variables, launcher.sets_rendezvous);
}

int read_row(const roster_reader* self, const roster_host* table) {
  return guarded(table, [&](const Host& host) {
    return read_task(host, *static_cast<const Launcher*>(self->data));
  });
}

constexpr auto readers = [] {
  std::array<roster_reader, launchers.size()> rows{};
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const Launcher& row = launchers[i];
    rows[i] = {sizeof(roster_reader), ROSTER_ROLE_TASK, row.name, row.priority, read_row, &row};
  }
  return rows;
}();

}  // namespace
}  // namespace roster::plugin

ROSTER_WAKES_ON(
    "TORCHELASTIC_RUN_ID OMPI_COMM_WORLD_RANK MV2_COMM_WORLD_RANK MPI_LOCALRANKID PALS_RANKID "
    "ALPS_APP_PE PMI_RANK PMIX_RANK");
ROSTER_PLUGIN("launchers", roster::plugin::readers)
