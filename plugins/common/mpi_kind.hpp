// Which MPI a program needs, and what an earlier MPI launch leaves in the environment.
#pragma once

#include <algorithm>
#include <filesystem>

#include "adapter/start.hpp"

namespace roster::plugin {

enum class Mpi : std::uint8_t { unknown, open_mpi, mpich, intel };

// The path of a file in the directory of the programs' MPI library or in one above it, such as
// "bin/mpiexec". Empty if there is none.
inline std::string beside_mpi(const Start& start, const std::string& file) {
  for (const char* name : {"libmpi.so.", "libmpi_abi.so", "libmpich.so"}) {
    std::error_code unknown;
    auto folder = std::filesystem::path(start.library(name)).parent_path().lexically_normal();
    for (int up = 0; up < 3 && folder.has_relative_path(); ++up) {
      if (std::filesystem::exists(folder / file, unknown)) return folder / file;
      if (folder.filename() != "release" && !folder.filename().native().starts_with("lib")) break;
      folder = folder.parent_path();
    }
  }
  return "";
}

// By the libraries that the programs load. MPICH's kin all have the version 12 of its ABI, or the
// standard's ABI.
inline Mpi linked_mpi(const Start& start) {
  const bool has_abi =
      !start.library("libmpi.so.12").empty() || !start.library("libmpi_abi.so").empty();
  const bool has_mpich = has_abi || !start.library("libmpich").empty();
  for (const char* name : {"libopen-pal", "libmpi.so.40", "libmpi.so.20", "libmpi_ibm"}) {
    if (start.library(name).empty()) continue;
    if (!start.library("libmpich").empty())
      fail("Open MPI and MPICH cannot form one world; link all programs to one of them");
    return Mpi::open_mpi;
  }
  if (has_abi && !beside_mpi(start, "libmpi_ilp64.so").empty()) return Mpi::intel;
  return has_mpich ? Mpi::mpich : Mpi::unknown;
}

struct MpiLauncher {
  std::string program;  // empty if there is none
  Mpi kind = Mpi::unknown;
  std::string version;
};

// One that fails or hangs is an Error, since another launcher would start separate programs.
inline MpiLauncher mpi_on_path(const Host& host, const List& names = {"mpirun", "mpiexec"}) {
  for (const std::string& program : names) {
    if (Start(host).find(program.c_str()).empty()) continue;
    MpiLauncher found{program};
    try {
      host.ask({program, "--version"}, ROSTER_ASK_LOCALLY,
               [&](std::string_view reply) { return found.version = reply; });
    } catch (const Error& error) {
      fail(error.what(),
           ". Repair it, take it off PATH, or name another launcher in the parameter run_launcher");
    }
    const auto says = [&](const char* mark) {
      return found.version.find(mark) != std::string::npos;
    };
    if (says("HYDRA")) found.kind = Mpi::mpich;
    if (says("Intel(R) MPI")) found.kind = Mpi::intel;
    if (says("Open MPI") || says("OpenRTE") || says("Spectrum MPI")) found.kind = Mpi::open_mpi;
    return found;
  }
  return {};
}

// A job that a task submitted has that task's, and its programs would look for a dead server.
inline void forget_earlier_mpi_launch(const Host& host, const Start& start) {
  const bool was_open_mpi =
      host.any_variable({"OMPI_UNIVERSE_SIZE", "OMPI_COMM_WORLD_SIZE"}).exists();
  const bool was_pmix = host.any_variable({"PMIX_NAMESPACE", "PMIX_ID"}).exists();
  for (const std::string& name : start.variables()) {
    const auto has = [&](std::initializer_list<const char*> starts) {
      return std::ranges::any_of(starts, [&](const char* each) { return name.starts_with(each); });
    };
    if (has({"PMI_FD", "PMI_PORT", "PMI_JOBID", "HYDI_CONTROL_FD"}) ||
        (was_pmix && has({"PMIX_"}) &&
         !has({"PMIX_MCA_", "PMIX_ROOT", "PMIX_HOME", "PMIX_INSTALL"})) ||
        (was_open_mpi &&
         has({"OMPI_UNIVERSE_SIZE", "OMPI_COMM_WORLD_", "OMPI_APP_CTX", "OMPI_NUM_APP_CTX",
              "OMPI_FIRST_RANKS", "OMPI_COMMAND", "OMPI_ARGV", "OMPI_FILE_LOCATION", "OMPI_WORLD_",
              "OMPI_MCA_orte_", "OMPI_MCA_ess", "OMPI_MCA_pmix", "OMPI_MCA_initial_wdir",
              "OMPI_MCA_num_procs", "PRTE_LAUNCHED"})))
      start.unset(name);
  }
}

}  // namespace roster::plugin
