// Some schedulers' remote shells lose the input, the output or the exit status. `roster shell` then
// passes them through files in a shared directory, which `roster relay` serves on the other host.
//
// All files exist from the start, and are opened anew for each look, since NFS would otherwise
// answer from its cache.
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <array>
#include <cerrno>
#include <filesystem>

#include "descendants.hpp"
#include "process.hpp"

namespace roster::command {
namespace {

// As ssh gives it when the connection fails.
constexpr int no_connection = 255;
constexpr std::size_t most_unread_bytes = std::size_t{4} << 20;
constexpr std::array output_names{"output", "errors"};

class Spool {
 public:
  explicit Spool(std::string directory) : directory_(std::move(directory)) {}

  void create() const {
    if (mkdir(directory_.c_str(), 0700) != 0)
      fail_with("cannot make '" + directory_ +
                    "'; name a shared directory in the parameter run_directory",
                errno);
    for (const char* name :
         {"command", "input", "input-end", "input-read", "output", "errors", "status"})
      std::ignore = open_file(name, O_WRONLY | O_CREAT);
  }
  void remove() const {
    std::error_code ignored;
    std::filesystem::remove_all(directory_, ignored);
  }

  void append(const char* name, std::string_view bytes) const {
    if (const int error = write_all(open_file(name, O_WRONLY | O_APPEND).get(), bytes))
      fail_with("cannot write to '" + directory_ + "'", error);
  }
  // At most a mebibyte, from `offset` on, which it moves.
  std::string read(const char* name, std::size_t& offset) const {
    const Descriptor file = open_file(name, O_RDONLY);
    std::string bytes;
    lseek(file.get(), static_cast<off_t>(offset), SEEK_SET);
    if (size_of(file) > offset)
      read_some(file.get(), bytes, std::min<std::size_t>(size_of(file) - offset, 1 << 20));
    offset += bytes.size();
    return bytes;
  }
  std::string read(const char* name) const {
    std::size_t start = 0;
    return read(name, start);
  }

  // A count is kept as the size of a sparse file, so that it is never seen half written.
  std::size_t count(const char* name) const { return size_of(open_file(name, O_RDONLY)); }
  void set_count(const char* name, std::size_t count) const {
    std::ignore = ftruncate(open_file(name, O_WRONLY).get(), static_cast<off_t>(count));
  }

 private:
  Descriptor open_file(const char* name, int flags) const {
    Descriptor file(open((directory_ + '/' + name).c_str(), flags | O_CLOEXEC, 0600));
    if (!file)
      fail_with(host_name() + " cannot use '" + directory_ +
                    "', which the job's nodes must share (the parameter run_directory)",
                errno);
    return file;
  }
  static std::size_t size_of(const Descriptor& file) {
    struct stat status{};
    fstat(file.get(), &status);
    return status.st_size;
  }

  std::string directory_;
};

// Looks often while bytes flow, and seldom in a quiet job.
class Pace {
 public:
  Deadline next(bool was_busy) {
    seconds_ = was_busy ? 0.002 : std::min(seconds_ * 1.2, 0.5);
    return after(seconds_);
  }

 private:
  double seconds_ = 0.002;
};

int serve_caller(const Spool& spool, const List& words) {
  Signals signals;
  signals.watch_parent();
  spool.append("command", words[1]);
  const pid_t client = start_child({words.begin() + 2, words.end()},
                                   {.input = open_null().get(), .signal_if_orphaned = SIGTERM});
  std::array<std::size_t, 2> shown{};
  std::size_t sent = 0;
  bool has_input = true;
  bool is_busy = true;
  Deadline give_up;
  for (Pace pace;;) {
    Poll poll;
    poll.add(signals.descriptor());
    const std::size_t input = poll.add(
        has_input && sent < spool.count("input-read") + most_unread_bytes ? STDIN_FILENO : -1);
    poll.wait(pace.next(is_busy));
    is_busy = poll.is_ready(input);
    if (std::string bytes; is_busy) {
      has_input = read_some(STDIN_FILENO, bytes);
      sent += bytes.size();
      has_input ? spool.append("input", bytes) : spool.set_count("input-end", sent + 1);
    }
    const std::size_t status = spool.count("status");
    bool has_shown = false;
    for (std::size_t stream = 0; stream < shown.size(); ++stream) {
      const std::string bytes = spool.read(output_names[stream], shown[stream]);
      if (write_all(STDOUT_FILENO + static_cast<int>(stream), bytes) != 0)
        return by_signal + SIGPIPE;
      has_shown |= !bytes.empty();
    }
    is_busy |= has_shown;
    while (const int signal = signals.take()) {
      if (asks_to_end(signal)) return by_signal + signal;
    }
    if (waitpid(client, nullptr, WNOHANG) > 0) give_up = after(2);
    if (status > 0 && give_up && !has_shown) return static_cast<int>(status) - 1;
    if (status == 0 && has_passed(give_up))
      throw StatusError(no_connection,
                        words[2] + " ended before the command did, or could not start it");
  }
}

int serve_command(const Spool& spool, const Signals& signals) {
  Pipe input;
  std::array<Pipe, 2> outputs;
  const pid_t child = start_child(
      {"/bin/sh", "-c", spool.read("command")},
      {input.read.get(), outputs[0].write.get(), outputs[1].write.get(), false, SIGKILL});
  input.read = Descriptor();
  outputs[0].write = Descriptor();
  outputs[1].write = Descriptor();
  make_nonblocking(input.write);
  std::string waiting;
  std::size_t taken = 0;
  std::optional<int> status;
  bool is_busy = true;
  // As ssh does, it waits for the end of the output too.
  for (Pace pace; !status || outputs[0].read || outputs[1].read;) {
    Poll poll;
    for (const Pipe& output : outputs) poll.add(output.read.get());
    poll.add(signals.descriptor());
    poll.add(waiting.empty() ? -1 : input.write.get(), POLLOUT);
    poll.wait(pace.next(std::exchange(is_busy, false)));
    for (std::size_t stream = 0; stream < outputs.size(); ++stream) {
      if (!poll.is_ready(stream)) continue;
      std::string bytes;
      if (!read_some(outputs[stream].read.get(), bytes)) outputs[stream].read = Descriptor();
      spool.append(output_names[stream], bytes);
    }
    // This look also fails once the caller has gone and removed the spool.
    const std::size_t end = spool.count("input-end");
    if (waiting.empty() && input.write) {
      waiting = spool.read("input", taken);
      is_busy = !waiting.empty();
      if (is_busy) spool.set_count("input-read", taken);
    }
    if (waiting.empty() ? taken + 1 == end : !write_some(input.write.get(), waiting))
      input.write = Descriptor();
    while (const int signal = signals.take()) {
      if (is_passed_on(signal) && !status) kill(child, signal);
    }
    int ended = 0;
    for (pid_t id = 0; (id = waitpid(-1, &ended, WNOHANG)) > 0;) {
      if (id == child) status = status_of(ended);
    }
  }
  return *status;
}

}  // namespace

void run_through_spool(const List& words) {
  open_standard_streams();
  const Spool spool(words[0]);
  spool.create();
  const auto remove = [](const Spool* done) { done->remove(); };
  const std::unique_ptr<const Spool, decltype(remove)> owner(&spool);
  throw Exit{serve_caller(spool, words)};
}

void relay_spool(const std::string& directory) {
  open_standard_streams();
  const Spool spool(directory);
  const Signals signals;
  adopt_orphans();
  try {
    spool.set_count("status", serve_command(spool, signals) + 1);
  } catch (const Error&) {
    const bool had_started = has_descendants();
    end_descendants(1);
    if (!had_started) throw;
  }
  throw Exit{0};
}

}  // namespace roster::command
