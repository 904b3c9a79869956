// Some schedulers' remote shells lose the input, the output or the exit status. `roster shell` then
// passes them through files in a shared directory, which `roster relay` serves on the other host.
//
// All files exist from the start, and are opened anew for each look, since NFS would otherwise
// answer from its cache.
#include <fcntl.h>
#include <sys/stat.h>

#include <array>
#include <cerrno>
#include <filesystem>

#include "os/children.hpp"
#include "os/output_queue.hpp"
#include "os/pipes.hpp"
#include "os/processes.hpp"
#include "os/signals.hpp"
#include "remote.hpp"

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
  // From `offset` on, and about so many bytes at most.
  std::string read(const char* name, std::size_t offset, std::size_t most = 1 << 20) const {
    const Descriptor file = open_file(name, O_RDONLY);
    std::string bytes;
    lseek(file.get(), static_cast<off_t>(offset), SEEK_SET);
    while (bytes.size() < most && read_some(file.get(), bytes)) {
    }
    return bytes;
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
double next_pause(double last, bool was_busy) {
  return was_busy ? 0.002 : std::clamp(last * 1.2, 0.002, 0.5);
}

int serve_caller(const Spool& spool, const List& client, bool has_shield) {
  EventLoop loop;
  Watchers watchers(loop);
  int ending_signal = 0;
  Deadline give_up;
  watchers.on_signal([&](const Signal& signal) {
    if (has_shield ? signal.ssi_signo == SIGHUP : asks_to_end(signal.ssi_signo))
      ending_signal = signal.ssi_signo;
  });
  watchers.on_exit([&](pid_t, int) { give_up = after(2); });
  start_child(client, {.input = open_null().get(),
                       .signal_if_orphaned = has_shield ? SIGHUP : SIGTERM,
                       .is_shielded = has_shield});
  std::size_t sent = 0;
  std::size_t input_read = 0;
  bool is_busy = true;
  const PipeReader input(
      loop, Descriptor(STDIN_FILENO),
      [&](std::string_view piece) {
        is_busy = true;
        sent += piece.size();
        piece.empty() ? spool.set_count("input-end", sent + 1) : spool.append("input", piece);
      },
      [&] { return sent < input_read + most_unread_bytes ? SIZE_MAX : 0; });
  std::array<std::size_t, 2> shown{};
  OutputQueue output(loop);
  for (double pause = 0;; loop.run_for(pause = next_pause(pause, std::exchange(is_busy, false)))) {
    loop.run_until([&] { return output.size() == 0 || ending_signal != 0; });
    if (ending_signal != 0 || output.error() != 0)
      return by_signal + (ending_signal != 0 ? ending_signal : SIGPIPE);
    input_read = spool.count("input-read");
    const std::size_t status = spool.count("status");
    for (int stream = 0; stream < 2; ++stream) {
      const std::string bytes = spool.read(output_names[stream], shown[stream]);
      shown[stream] += bytes.size();
      output.push(STDOUT_FILENO + stream, bytes);
    }
    is_busy |= output.size() > 0;
    if (status > 0 && give_up && output.size() == 0) return static_cast<int>(status) - 1;
    if (status == 0 && has_passed(give_up))
      fail(client.front(), " ended before the command did, or could not start it");
  }
}

int serve_command(const Spool& spool, EventLoop& loop) {
  std::array<Pipe, 3> pipes;
  const pid_t child = start_child(
      {"/bin/sh", "-c", spool.read("command", 0)},
      {pipes[0].read.get(), pipes[1].write.get(), pipes[2].write.get(), false, SIGKILL});
  const auto copy_to = [&](const char* name) {
    return [&spool, name](std::string_view piece) { spool.append(name, piece); };
  };
  PipeWriter input(loop, std::move(pipes[0].write));
  const PipeReader output(loop, std::move(pipes[1].read), copy_to("output"));
  const PipeReader errors(loop, std::move(pipes[2].read), copy_to("errors"));
  pipes[0].read = Descriptor();
  pipes[1].write = Descriptor();
  pipes[2].write = Descriptor();
  std::optional<int> status;
  Watchers watchers(loop);
  watchers.on_signal([&](const Signal& signal) {
    if (is_passed_on(signal.ssi_signo) && !status) kill(child, signal.ssi_signo);
  });
  watchers.on_exit([&](pid_t id, int end) {
    if (id == child) status = status_of(end);
  });
  // As ssh does, it waits for the end of the output too.
  const auto has_ended = [&] { return status && !output.is_open() && !errors.is_open(); };
  std::size_t taken = 0;
  for (double pause = 0; !loop.run_until(has_ended, after(pause));) {
    // This look also fails once the caller has gone and removed the spool.
    const std::size_t end = spool.count("input-end");
    const bool wants_more = input.is_open() && input.size() == 0;
    const std::string more = wants_more ? spool.read("input", taken) : "";
    if (!more.empty()) spool.set_count("input-read", taken += more.size());
    input.push(more);
    if (taken + 1 == end) input.close_when_written();
    pause = next_pause(pause, !more.empty());
  }
  return *status;
}

}  // namespace

int run_through_spool(const std::string& directory, const std::string& code, const List& client) {
  try {
    const Spool spool(directory);
    spool.create();
    const auto remove = [](const Spool* done) { done->remove(); };
    const std::unique_ptr<const Spool, decltype(remove)> owner(&spool);
    const bool has_shield = is_shielded();
    block_signals();
    spool.append("command", code);
    return serve_caller(spool, client, has_shield);
  } catch (const Error& error) {
    throw StatusError(no_connection, error.what());
  }
}

int relay_spool(const std::string& directory) {
  const Spool spool(directory);
  EventLoop loop;
  adopt_orphans();
  try {
    spool.set_count("status", serve_command(spool, loop) + 1);
  } catch (const Error&) {
    if (!has_children()) throw;
    end_descendants(loop, 1);
  }
  return 0;
}

}  // namespace roster::command
