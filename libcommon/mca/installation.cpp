#include "mca/installation.hpp"

#include <dlfcn.h>

#include <filesystem>

namespace roster {
namespace {

using Path = std::filesystem::path;

// `running` is a file that configure meant for the folder `intended`.
Installation locate_from(const Path& running, const Path& intended) {
  const auto moved = [&](const Path& folder) {
    if (running.empty() || folder.lexically_relative(ROSTER_PREFIX).native().starts_with("..")) {
      return folder;
    }
    return (running.parent_path() / folder.lexically_relative(intended)).lexically_normal();
  };
  return {moved(ROSTER_LIBDIR) / "roster", moved(ROSTER_SYSCONFDIR) / "roster/params.yaml"};
}

}  // namespace

Installation Installation::of_command() {
  std::error_code ignored;
  return locate_from(std::filesystem::read_symlink("/proc/self/exe", ignored), ROSTER_BINDIR);
}

Installation Installation::of_library() {
  Dl_info info{};
  std::error_code ignored;
  const bool found = dladdr(reinterpret_cast<void*>(&locate_from), &info) != 0;
  return locate_from(found ? std::filesystem::canonical(info.dli_fname, ignored) : Path(),
                     ROSTER_LIBDIR);
}

}  // namespace roster
