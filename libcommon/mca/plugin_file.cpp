#include "mca/plugin_file.hpp"

#include <fcntl.h>
#include <link.h>
#include <roster/plugin.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>

#include "text/descriptor.hpp"
#include "text/source.hpp"

namespace roster {
namespace {

constexpr std::size_t start_bytes = 2048;

// Returns the segments of notes that lie past `start`, as some linkers put them. A file that is no
// ELF object of this machine is left for dlopen to describe.
std::string check_segments(int descriptor, std::string_view start, std::uint64_t file_bytes) {
  std::string notes;
  ElfW(Ehdr) header{};
  if (start.size() < sizeof header || !start.starts_with(ELFMAG)) return notes;
  std::memcpy(&header, start.data(), sizeof header);
  if (header.e_phentsize != sizeof(ElfW(Phdr))) return notes;
  for (std::uint64_t i = 0; i < header.e_phnum; ++i) {
    ElfW(Phdr) segment{};
    const std::uint64_t at = header.e_phoff + i * sizeof segment;
    if (at < start.size() && sizeof segment <= start.size() - at) {
      std::memcpy(&segment, start.data() + at, sizeof segment);
    } else if (pread(descriptor, &segment, sizeof segment, static_cast<off_t>(at)) < 0) {
      return notes;
    }
    if (segment.p_offset > file_bytes || segment.p_filesz > file_bytes - segment.p_offset)
      fail("the file is cut short, at ", file_bytes, " bytes");
    if (segment.p_type != PT_NOTE || segment.p_offset + segment.p_filesz <= start.size()) continue;
    std::array<char, start_bytes> bytes{};
    const ssize_t got =
        pread(descriptor, bytes.data(), std::min<std::size_t>(segment.p_filesz, bytes.size()),
              static_cast<off_t>(segment.p_offset));
    notes.append(bytes.data(), std::max<ssize_t>(got, 0));
  }
  return notes;
}

// One that is not found only costs a dlopen.
std::string find_wake_note(std::string_view start) {
  constexpr std::string_view owner(ROSTER_WAKE_NOTE, sizeof ROSTER_WAKE_NOTE);
  const std::size_t note = start.find(owner);
  if (note == std::string_view::npos) return {};
  const std::string_view text = start.substr(note + owner.size());
  const std::size_t end = text.find('\0');
  return std::string(text.substr(0, end == std::string_view::npos ? 0 : end));
}

}  // namespace

std::string inspect_plugin(const std::string& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));
  struct stat status{};
  if (!file || fstat(file.get(), &status) != 0) throw FileError(path, errno);
  if (!S_ISREG(status.st_mode)) fail("it is no regular file");
  std::array<char, start_bytes> bytes{};
  const ssize_t got = read(file.get(), bytes.data(), bytes.size());
  if (got < 0) throw FileError(path, errno);
  const std::string_view start(bytes.data(), got);
  const std::string later = find_wake_note(check_segments(file.get(), start, status.st_size));
  return later.empty() ? find_wake_note(start) : later;
}

}  // namespace roster
