// The processes below this one, as /proc shows them.
#pragma once

#include <functional>

#include "os/event_loop.hpp"
#include "text/values.hpp"

namespace roster {

struct Process {
  pid_t id = 0;
  pid_t parent = 0;
  pid_t session = 0;
  std::string name;
  double cpu_seconds = 0;  // with those of the children that it has reaped
  std::uint64_t caught = 0;

  bool catches(int signal) const { return (caught >> (signal - 1) & 1U) != 0; }
  // The file name of its program, which for a script is the interpreter's.
  std::string program() const;
  // The text that names the files in its memory.
  std::string mappings() const;
  // What one or each of its descriptors leads to, such as "pipe:[7]".
  std::string open_file(int descriptor) const;
  std::map<int, std::string> open_files() const;
};

// Nothing if it has ended.
std::optional<Process> read_process(pid_t id);

// For one look at the processes. It reads only those that it is asked for, where the kernel allows.
class ProcessTable {
 public:
  std::vector<Process> children_of(pid_t parent);
  // Parents come first. The children of one for which `visit` returns false are left out.
  void walk(pid_t top, const std::function<bool(const Process&)>& visit);

 private:
  std::optional<std::multimap<pid_t, Process>> by_parent_;
};

// How many processes this machine's kernel has killed for lack of memory. Linux tells from 4.13 on.
Count out_of_memory_kills();

// From now on, a descendant whose parent ends becomes this process's child, and so stays in sight.
void adopt_orphans();
bool has_children(pid_t except = 0);
void signal_descendants(int signal);
// Sends SIGTERM, and after so many seconds SIGKILL. It returns when none is left.
void end_descendants(EventLoop& loop, double seconds);

// A process that hangs in the kernel cannot be ended, so even the wait after SIGKILL has a limit.
inline constexpr double seconds_to_die = 5;

}  // namespace roster
