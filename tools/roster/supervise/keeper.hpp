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
  // that. With `relays_terminal`, the keeper's input is what is typed while the parent is in the
  // foreground.
  static int run(Session& session, const std::function<int(Keeper&)>& work,
                 bool relays_terminal = false);

  // The first signal that asked the command to end, or 0. SIGKILL means that the parent is gone.
  int asked_by() const { return asked_by_; }
  bool is_orphaned() const { return !requests_.is_open(); }
  // Lets so many seconds pass, or ends the command if it is asked to.
  void pause(double seconds);

  // Passes the command's signals on to the launch until that has ended, and ends what it left if
  // it failed.
  LaunchResult wait_for(Launch& launch);
  // Waits until the console has written all, or a signal to end comes while no launch runs.
  void flush();

  EventLoop loop;
  Console console;

 private:
  Keeper(Descriptor requests, const List& warnings, Count worker);
  void take_request(int request);
  int finish(const std::function<int(Keeper&)>& work);

  PipeReader requests_;  // a byte for each signal
  Count worker_;         // of the line of `roster each` that this command is in
  Launch* launch_ = nullptr;
  int asked_by_ = 0;
  bool has_no_patience_ = false;
  bool has_dropped_output_ = false;
};

}  // namespace roster::command
