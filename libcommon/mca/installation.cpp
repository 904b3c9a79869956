#include "mca/installation.hpp"

#include <dlfcn.h>
#include <sys/auxv.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>

namespace roster {
namespace {

using Path = std::filesystem::path;

// conda and Spack shorten the prefix inside the binary, so its length is not the compiler's to
// know.
Path configured(const char* folder) {
  const char* volatile text = folder;
  return std::string(text);
}

// `running` is a file that configure meant for the folder `intended`.
Installation locate_from(const Path& running, const Path& intended) {
  const auto moved = [&](const Path& folder) {
    if (running.empty() ||
        folder.lexically_relative(configured(ROSTER_PREFIX)).native().starts_with("..")) {
      return folder;
    }
    return (running.parent_path() / folder.lexically_relative(intended)).lexically_normal();
  };
  // A launcher may run a copy of the command from a spool directory.
  const Path plugins = moved(configured(ROSTER_LIBDIR)) / "roster";
  const Path built_in = configured(ROSTER_LIBDIR) / "roster";
  if (access(plugins.c_str(), F_OK) != 0 && access(built_in.c_str(), F_OK) == 0)
    return {built_in, configured(ROSTER_SYSCONFDIR) / "roster/params.yaml"};
  return {plugins, moved(configured(ROSTER_SYSCONFDIR)) / "roster/params.yaml"};
}

}  // namespace

Installation find_installation() {
  Dl_info library{};
  Dl_info program{};
  const bool found = dladdr(reinterpret_cast<void*>(&locate_from), &library) != 0;
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel gives this address as a number
  dladdr(reinterpret_cast<void*>(getauxval(AT_ENTRY)), &program);
  std::error_code ignored;
  if (found && library.dli_fbase != program.dli_fbase)
    return locate_from(std::filesystem::canonical(library.dli_fname, ignored),
                       configured(ROSTER_LIBDIR));
  // Started as `ld.so roster`, the process's own file is the loader, and there is no AT_BASE.
  return locate_from(getauxval(AT_BASE) != 0
                         ? std::filesystem::read_symlink("/proc/self/exe", ignored)
                         : std::filesystem::canonical(program_invocation_name, ignored),
                     configured(ROSTER_BINDIR));
}

}  // namespace roster
