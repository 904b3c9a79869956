#include "srun_mpi.hpp"

#include "common/mpi_kind.hpp"
#include "grant.hpp"

namespace roster::plugin::slurm {
namespace {

MpiChoice if_installed(const Host& host, const std::string& type) {
  // Before 22.05 the list goes to standard error.
  const std::string types = reply_to(host, {"srun", "--mpi=list"}, ROSTER_ASK_LOCALLY);
  if (types.empty() || types.find(type) != std::string::npos) return {type};
  return {.refusal = cat("this MPI needs --mpi=", type, ", which this Slurm lacks")};
}

}  // namespace

std::string reply_to(const Host& host, const List& question, unsigned flags) {
  std::string text;
  try {
    host.ask(without_users_settings(question), flags,
             [&](std::string_view reply) { return text = reply; });
  } catch (const Error& error) {
    host.warn(error.what());
  }
  return text;
}

Text configured(const Host& host, std::string_view key) {
  const std::string config = reply_to(host, {"scontrol", "show", "config"}, 0);
  for (const std::string_view line : split(config, "\n")) {
    if (const auto [name, value] = cut(line, '='); trim(name) == key)
      return std::string(trim(value));
  }
  return std::nullopt;
}

// A step leaves its own type behind, which for an interactive shell is none or the site's.
bool has_users_mpi_type(const Host& host) {
  const Setting type = host.variable("SLURM_MPI_TYPE");
  if (!type || !host.variable("SLURM_STEP_NODELIST")) return static_cast<bool>(type);
  return host.variable("SLURM_PTY_PORT") && type.text() != "none" &&
         !type.text().starts_with(configured(host, "MpiDefault").value_or("none"));
}

MpiChoice choose_mpi(const Host& host, const Start& start) {
  if (!start.is(ROSTER_LAUNCH_MPI) || has_users_mpi_type(host) ||
      host.parameter("run_flags").text().find("--mpi") != std::string_view::npos)
    return {};
  // Cray's MPI comes with a Slurm that is set up for it.
  if (!start.library("libpals").empty() || !start.library("libmpi_cray").empty()) return {};
  if (!start.library("libpmi2").empty()) return if_installed(host, "pmi2");
  Mpi kind = linked_mpi(start);
  bool uses_pmix = !start.library("libpmix").empty();
  if (kind == Mpi::unknown) {
    if (const Text own = configured(host, "MpiDefault"); own && own != "none" && own != "(null)")
      return {};
    const MpiLauncher found = mpi_on_path(host);
    kind = found.kind;
    uses_pmix = found.version.find("--with-pmix") != std::string::npos;
  }
  if (kind == Mpi::unknown)
    return {.refusal =
                "nothing tells which MPI this is; set the parameter run_flags to --mpi=TYPE"};
  const Setting intels = host.variable("I_MPI_PMI_LIBRARY");
  if (kind == Mpi::intel && !intels) return {.refusal = "Intel MPI needs I_MPI_PMI_LIBRARY"};
  uses_pmix |= kind == Mpi::open_mpi || intels.text().find("pmix") != std::string_view::npos;
  return if_installed(host, uses_pmix ? "pmix" : "pmi2");
}

}  // namespace roster::plugin::slurm
