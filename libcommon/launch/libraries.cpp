#include "launch/libraries.hpp"

#include <dlfcn.h>
#include <elf.h>
#include <sys/auxv.h>

#include <filesystem>

#include "world/client.hpp"

namespace roster {
namespace {

// A cold shared file system can take long over a program's libraries.
constexpr std::int64_t seconds_to_list = 60;

std::string own_loader() {
  Dl_info loader{};
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel gives this address as a number
  if (dladdr(reinterpret_cast<void*>(getauxval(AT_BASE)), &loader) != 0) return loader.dli_fname;
  // Started as `ld.so roster`, the process's own file is the loader.
  std::error_code ignored;
  return std::filesystem::read_symlink("/proc/self/exe", ignored);
}

bool is_elf(World& world, const std::string& path) {
  try {
    std::string start(SELFMAG, '\0');
    world.open(path, NamedBy::environment)->read(start.data(), start.size());
    return start == ELFMAG;
  } catch (const FileError&) {
    return false;
  }
}

}  // namespace

List libraries_of(Job& job, const std::string& program) {
  LiveWorld& live = job.setup().live();
  const Text path = find_program(program, live.entries());
  if (!path || !is_elf(live, *path)) return {};
  // The loader lists them as ldd does, and runs none of their code.
  const auto reply =
      live.ask({{own_loader(), "--list", std::filesystem::absolute(*path)}, seconds_to_list});
  if (!reply) return {};
  const std::string& text = reply->failure ? *reply->failure : reply->text;
  List libraries;
  for (const std::string_view word : split(text, " \t\n:")) {
    if (word.find(".so") != std::string_view::npos && (reply->failure || word.starts_with('/')))
      libraries.emplace_back(word);
  }
  return libraries;
}

// Not libmpir or libmpfi, which do arithmetic, nor a serial stand-in such as MUMPS's libmpiseq.
bool is_mpi_library(std::string_view path) {
  const std::string_view name = path.substr(path.rfind('/') + 1);
  return name.starts_with("libmpi.") || name.starts_with("libmpi_") ||
         name.starts_with("libmpich") || name.starts_with("libmpifort") ||
         name.starts_with("libmpicxx");
}

}  // namespace roster
