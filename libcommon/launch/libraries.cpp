#include "launch/libraries.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <sys/auxv.h>

#include <algorithm>
#include <cstring>
#include <filesystem>

#include "text/strings.hpp"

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

using Segment = ElfW(Phdr);

std::vector<Segment> segments_of(int file) {
  ElfW(Ehdr) header{};
  if (pread(file, &header, sizeof header, 0) <= 0 ||
      std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_phentsize != sizeof(Segment))
    return {};
  std::vector<Segment> segments(header.e_phnum);
  if (pread(file, segments.data(), segments.size() * sizeof(Segment),
            static_cast<off_t>(header.e_phoff)) <= 0)
    return {};
  return segments;
}

// Each MPI's start-up code has texts of its own, which stripping leaves. They are in pieces here,
// or roster would find itself.
List static_mpi(int file, const std::vector<Segment>& segments) {
  constexpr std::size_t piece_bytes = 256 << 10;
  constexpr std::size_t overlap = 32;
  const std::vector<std::pair<std::string, std::string>> marks{
      {cat("MPIR_CVAR", "_BCAST"), "libmpich.a"},
      {cat("ompi_mpi", "_init:"), "libopen-pal.a"},
      {cat("CRAY", " MPICH version"), "libmpi_cray.a"}};
  List found;
  std::string piece(piece_bytes + overlap, '\0');
  for (const Segment& segment : segments) {
    const bool has_texts = segment.p_type == PT_LOAD && (segment.p_flags & PF_W) == 0;
    ssize_t size = 1;
    for (std::size_t at = 0; has_texts && at < segment.p_filesz && size > 0; at += piece_bytes) {
      size = pread(file, piece.data(), std::min(piece.size(), segment.p_filesz - at),
                   static_cast<off_t>(segment.p_offset + at));
      for (const auto& [text, library] : marks) {
        if (size > 0 && memmem(piece.data(), size, text.data(), text.size()) != nullptr)
          found.insert(found.end(), {"libmpi.a", library});
      }
    }
  }
  return found;
}

List listed_by(LiveWorld& live, List command) {
  const auto reply = live.ask({std::move(command), seconds_to_list});
  return reply ? libraries_in(reply->text) : List();
}

}  // namespace

List libraries_of_program(LiveWorld& live, const std::string& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  const std::vector<Segment> segments = segments_of(file.get());
  // As under ldd, the loader runs none of their code, and goes on past one that is missing.
  List libraries = std::ranges::count(segments, PT_INTERP, &Segment::p_type) == 0
                       ? List()
                       : listed_by(live, {"LD_TRACE_LOADED_OBJECTS=1", own_loader(),
                                          std::filesystem::absolute(path)});
  if (!has_mpi(libraries))
    std::ranges::move(static_mpi(file.get(), segments), std::back_inserter(libraries));
  return libraries;
}

// Its wheels choose an MPI only as they are imported. Where that fails, it is still some MPI.
List libraries_of_mpi4py(LiveWorld& live, const std::string& python) {
  return listed_by(live, {python, "-c",
                          "import mpi4py\n"
                          "mpi4py.rc.initialize = False\n"
                          "try:\n"
                          "  import mpi4py.MPI\n"
                          "finally:\n"
                          "  print(open('/proc/self/maps').read() + 'libmpi.so')\n"
                          "  exit()"});
}

List libraries_in(std::string_view listing) {
  List libraries;
  for (const std::string_view line : split(listing, "\n")) {
    std::string_view name = trim(line.substr(0, line.rfind(" (0x")));
    name = name.find('/') != std::string_view::npos ? name.substr(name.find('/')) : take_word(name);
    if (name.find(".so") != std::string_view::npos &&
        (libraries.empty() || libraries.back() != name))
      libraries.emplace_back(name);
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

bool has_mpi(const List& libraries) { return std::ranges::any_of(libraries, is_mpi_library); }

}  // namespace roster
