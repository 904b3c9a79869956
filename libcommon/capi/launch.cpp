// The command lines that start tasks.
#include "launch/launch.hpp"

#include "capi/job.hpp"

using namespace roster;
using namespace roster::capi;

namespace {

void visit(const LaunchLine& line, roster_variable_visitor set, roster_word_visitor add,
           void* data) {
  visit_variables(line.variables, set, data);
  for (const std::string& word : line.words) add(data, word.c_str());
}

}  // namespace

roster_status roster_job_launch_line(roster_job* job, const char* per, unsigned flags,
                                     const char* self, const char* const* command,
                                     roster_variable_visitor set, roster_word_visitor add,
                                     void* data, int64_t* copies) {
  return guarded([&] {
    require(per, self, set, add, copies);
    const auto words = listed(command);
    const TaskCommand task{self,
                           {words.begin(), words.end()},
                           (flags & ROSTER_RUN_BIND) != 0,
                           (flags & ROSTER_BIND_OWN_GPUS) != 0};
    if (task.own_gpus && !task.bind) fail<UsageError>("--own-gpus needs --bind");
    const LaunchLine line = use(job, [&](Job& read) { return launch_line(read, per, task); });
    visit(line, set, add, data);
    *copies = line.copies;
  });
}

roster_status roster_job_shell_line(roster_job* job, const char* host, const char* code,
                                    roster_variable_visitor set, roster_word_visitor add,
                                    void* data) {
  return guarded([&] {
    require(host, code, set, add);
    visit(use(job, [&](Job& read) { return shell_line(read, host, code); }), set, add, data);
  });
}
