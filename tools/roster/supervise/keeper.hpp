// A command that starts tasks is two processes. The one that the user started only passes signals
// to its child, the keeper, which does the work and can thus clean up even after SIGKILL.
#pragma once

#include "commands/session.hpp"
#include "console.hpp"
#include "launch.hpp"
#include "os/signals.hpp"

namespace roster::command {

class Keeper {
 public:
  // Returns the status of `work` in the keeper, once its output is written. The parent exits with
  // that.
  static int run(Session& session, const std::function<int(Keeper&)>& work);

  // The first signal that asked the command to end, or 0. SIGKILL means that the parent is gone.
  int asked_by() const { return asked_by_; }
  bool is_orphaned() const { return !requests_.is_open(); }
  // Lets so many seconds pass, or ends the command if it is asked to.
  void pause(double seconds);

  // Passes the command's signals on to the launch until that has ended, and ends what it left if
  // it failed.
  LaunchResult wait_for(Launch& launch);
  // Waits until the console has written all, unless the command is to end and its reader is stuck.
  void flush();

  EventLoop loop;
  Console console;

 private:
  Keeper(Descriptor requests, const List& warnings, Count worker);
  void take_request(int signal);
  int finish(const std::function<int(Keeper&)>& work);

  PipeReader requests_;  // a byte for each signal
  Count worker_;         // of the line of `roster each` that this command is in
  Launch* launch_ = nullptr;
  int asked_by_ = 0;
  bool has_dropped_output_ = false;
};

}  // namespace roster::command
