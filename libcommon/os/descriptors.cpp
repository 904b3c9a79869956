#include "os/descriptors.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>

#include <array>
#include <cerrno>
#include <climits>
#include <filesystem>

#include "text/error.hpp"

namespace roster {

void fail_with(const std::string& what, int error) {
  fail(what, ": ", std::generic_category().message(error));
}

Pipe::Pipe() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) fail_with("cannot make a pipe", errno);
  read = Descriptor(ends[0]);
  write = Descriptor(ends[1]);
}

Descriptor open_null() { return Descriptor(open("/dev/null", O_RDWR | O_CLOEXEC)); }

void refresh_names(const std::string& path) {
  std::filesystem::path directory;
  for (const auto& name : std::filesystem::absolute(path))
    const Descriptor opened(open((directory /= name).c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
}

void open_standard_streams() {
  for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; ++stream) {
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", O_RDWR);
  }
}

void close_leaked_channels(int kept) {
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd", ignored)) {
    const int descriptor = std::stoi(entry.path().filename());
    struct stat status{};
    if (descriptor <= STDERR_FILENO || descriptor == kept || fstat(descriptor, &status) != 0)
      continue;
    const bool writes = (fcntl(descriptor, F_GETFL) & O_ACCMODE) == O_WRONLY;
    if (S_ISSOCK(status.st_mode) || (S_ISFIFO(status.st_mode) && writes)) close(descriptor);
  }
}

bool read_some(int descriptor, std::string& text, std::size_t most) {
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-member-init): most of it stays unused
  std::array<char, 1 << 16> piece;
  const ssize_t got = read(descriptor, piece.data(), std::min(most, piece.size()));
  if (got > 0) text.append(piece.data(), got);
  return got > 0 || (got < 0 && (errno == EINTR || errno == EAGAIN));
}

int write_all(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = write(descriptor, bytes.data(), bytes.size());
    if (written >= 0) {
      bytes.remove_prefix(written);
      continue;
    }
    if (errno != EAGAIN && errno != EINTR) return errno;
    // Whoever shares a pipe may have made it non-blocking.
    pollfd writable{descriptor, POLLOUT, 0};
    poll(&writable, 1, -1);
  }
  return 0;
}

int flush_file(int descriptor) {
  return close(fcntl(descriptor, F_DUPFD_CLOEXEC, 0)) == 0 ? 0 : errno;
}

int write_lines(int descriptor, std::string_view bytes,
                const std::function<void(std::size_t)>& before_each) {
  for (std::size_t end = 0; !bytes.empty(); bytes.remove_prefix(end + 1)) {
    end = bytes.rfind('\n', PIPE_BUF - 1);
    if (end == std::string_view::npos) end = std::min(bytes.find('\n'), bytes.size() - 1);
    before_each(end + 1);
    if (const int error = write_all(descriptor, bytes.substr(0, end + 1))) return error;
  }
  return 0;
}

}  // namespace roster
