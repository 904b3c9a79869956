// The command line that has the job's launcher start its tasks.
#pragma once

#include "job/job.hpp"

namespace roster {

struct LaunchLine {
  std::vector<Variable> variables;  // of two for one name, the later holds
  List words;
  // Not 0 where there is no launcher: the words are a task's, to be started so many times here.
  std::int64_t copies = 0;
};

struct TaskCommand {
  std::string self;  // the path of the roster command
  List words;
  bool bind = false;
  bool own_gpus = false;
};

// `per` is as a TaskLayout takes it. The job must record.
LaunchLine launch_line(Job& job, std::string_view per, const TaskCommand& command);

// The same for a line of shell code on one host: by the scheduler if it can, else by ssh.
LaunchLine shell_line(Job& job, const std::string& host, const std::string& code);

}  // namespace roster
