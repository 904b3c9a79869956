#include "launch/libraries.hpp"

#include <dlfcn.h>
#include <elf.h>
#include <sys/auxv.h>

#include <filesystem>
#include <span>

#include "world/client.hpp"

namespace roster {
namespace {

// A cold shared file system can take long over a program's libraries.
constexpr std::int64_t seconds_to_list = 60;
// How far to look for the MPI program behind a wrapper.
constexpr std::size_t most_paths = 32;
constexpr std::size_t most_script_bytes = std::size_t{1} << 16;

std::string own_loader() {
  Dl_info loader{};
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel gives this address as a number
  if (dladdr(reinterpret_cast<void*>(getauxval(AT_BASE)), &loader) != 0) return loader.dli_fname;
  // Started as `ld.so roster`, the process's own file is the loader.
  std::error_code ignored;
  return std::filesystem::read_symlink("/proc/self/exe", ignored);
}

std::string start_of(World& world, const std::string& path, std::size_t bytes) {
  // Reading a pipe would take its data.
  if (std::error_code unknown; !std::filesystem::is_regular_file(path, unknown)) return "";
  try {
    std::string start(bytes, '\0');
    start.resize(world.open(path, NamedBy::environment)->read(start.data(), start.size()));
    return start;
  } catch (const FileError&) {
    return "";
  }
}

List libraries_of(LiveWorld& live, const std::string& program) {
  const Text path = find_program(program, live.entries());
  if (!path || start_of(live, *path, SELFMAG) != ELFMAG) return {};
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

// The words of shell code that may be the paths of programs.
void add_paths(std::string_view code, List& paths) {
  for (const std::string_view word : split(code, " \t\r\n;&|()<>='\"")) {
    if (word.find('/') != std::string_view::npos && !word.starts_with('#') &&
        paths.size() < most_paths)
      paths.emplace_back(word);
  }
}

}  // namespace

List libraries_of_command(Job& job, const List& command, bool is_mpi) {
  LiveWorld& live = job.setup().live();
  List own = libraries_of(live, command.front());
  if (std::ranges::any_of(own, is_mpi_library)) return own;
  List paths;
  for (const std::string& word : std::span(command).subspan(1)) add_paths(word, paths);
  for (const std::string& word :
       std::span(command).first(is_mpi ? std::min<std::size_t>(2, command.size()) : 0)) {
    const std::string script =
        start_of(live, find_program(word, live.entries()).value_or(word), most_script_bytes);
    if (script.find('\0') == std::string::npos) add_paths(script, paths);
  }
  for (const std::string& path : paths) {
    if (List wrapped = libraries_of(live, path); std::ranges::any_of(wrapped, is_mpi_library))
      return wrapped;
  }
  return own;
}

// Not libmpir or libmpfi, which do arithmetic, nor a serial stand-in such as MUMPS's libmpiseq.
bool is_mpi_library(std::string_view path) {
  const std::string_view name = path.substr(path.rfind('/') + 1);
  return name.starts_with("libmpi.") || name.starts_with("libmpi_") ||
         name.starts_with("libmpich") || name.starts_with("libmpifort") ||
         name.starts_with("libmpicxx");
}

}  // namespace roster
