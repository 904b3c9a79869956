#include "text/source.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "text/limits.hpp"

namespace roster {
namespace {

class FileSource final : public Source {
 public:
  FileSource(Descriptor descriptor, std::string path)
      : path_(std::move(path)), descriptor_(std::move(descriptor)) {}

  std::size_t read(char* buffer, std::size_t capacity) override {
    ssize_t got = 0;
    while ((got = ::read(descriptor_.get(), buffer, capacity)) < 0) {
      if (errno != EINTR && errno != EAGAIN) throw FileError(path_, errno);
      // Whoever shares a pipe may have made it non-blocking.
      pollfd readable{descriptor_.get(), POLLIN, 0};
      poll(&readable, 1, -1);
    }
    // Only a file that fills the first piece is worth a stat.
    const bool may_be_huge = total_ == 0 && static_cast<std::size_t>(got) == capacity;
    total_ += got;
    if ((may_be_huge ? size() : total_) > max_file_bytes) throw FileError(path_, EFBIG);
    return got;
  }

 private:
  std::uint64_t size() const {
    struct stat status{};
    return fstat(descriptor_.get(), &status) == 0 ? status.st_size : 0;
  }

  std::string path_;
  Descriptor descriptor_;
  std::uint64_t total_ = 0;
};

class MemorySource final : public Source {
 public:
  explicit MemorySource(std::string_view bytes) : rest_(bytes) {}

  std::size_t read(char* buffer, std::size_t capacity) override {
    const std::size_t got = rest_.copy(buffer, capacity);
    rest_.remove_prefix(got);
    return got;
  }

 private:
  std::string_view rest_;
};

std::string describe(int code) {
  if (code == EFBIG) return "it is larger than the limit of 4 GiB";
  if (code == ESPIPE) return "only a flag or an argument may name a stream of this program";
  return std::generic_category().message(code);
}

}  // namespace

FileError::FileError(std::string_view path, int code)
    : Error(cat("cannot read ", file_label(path), ": ", describe(code))), code_(code) {}

Descriptor open_for_reading(const std::string& path) {
  Descriptor descriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOCTTY));
  if (!descriptor) throw FileError(path, errno);
  return descriptor;
}

std::unique_ptr<Source> read_from(Descriptor descriptor, const std::string& path) {
  return std::make_unique<FileSource>(std::move(descriptor), path);
}

std::unique_ptr<Source> open_file(const std::string& path) {
  return read_from(open_for_reading(path), path);
}

std::unique_ptr<Source> open_standard_input() {
  Descriptor copy(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0));
  if (!copy) throw FileError("-", errno);
  return read_from(std::move(copy), "-");
}

std::unique_ptr<Source> open_memory(std::string_view bytes) {
  return std::make_unique<MemorySource>(bytes);
}

std::string read_all(Source& source, std::string_view path) {
  std::string bytes;
  std::string piece(std::size_t{1} << 16, '\0');
  while (const std::size_t got = source.read(piece.data(), piece.size())) {
    if (bytes.size() + got > max_file_bytes) throw FileError(path, EFBIG);
    bytes.append(piece, 0, got);
  }
  return bytes;
}

std::string file_label(std::string_view path) {
  return path == "-" ? "standard input" : printable(path);
}

}  // namespace roster
