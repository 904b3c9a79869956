#include "witness.hpp"

#include <sys/resource.h>
#include <sys/wait.h>

#include <csignal>

#include "os/children.hpp"
#include "os/descriptors.hpp"
#include "timeouts.hpp"

namespace roster::command {

Witness::Witness(EventLoop& loop, Deadline start_at) : start_at_(start_at), watchers_(loop) {
  watchers_.at([this] { return start_at_; }, [this] { start(); });
  watchers_.on_exit([this](pid_t id, int end) {
    if (id != id_) return;
    id_ = 0;
    if (!WIFSIGNALED(end)) return;
    sweeps_[WTERMSIG(end)] = Clock::now();
    start_at_ = after(Timeouts::sweep);
  });
}

Witness::~Witness() {
  if (id_ != 0 && kill(id_, SIGKILL) == 0) waitpid(id_, nullptr, 0);
}

// With another name and no words of the task's, it escapes a pkill that is meant for those.
void Witness::start() {
  start_at_.reset();
  try {
    Pipe pipe;
    const Descriptor nothing = open_null();
    const List no_environment;
    id_ = start_child({"/bin/cat"}, {pipe.read.get(), nothing.get(), nothing.get(), true, SIGKILL,
                                     &no_environment});
    input_ = std::move(pipe.write);
    const rlimit no_core{};
    prlimit(id_, RLIMIT_CORE, &no_core, nullptr);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): every signal is then in doubt
  }
}

}  // namespace roster::command
