// The command lines that start tasks.
#include "capi/job.hpp"
#include "capi/map.hpp"
#include "codec/codec.hpp"
#include "launch/plan.hpp"
#include "launch/shell.hpp"
#include "text/signals.hpp"

using namespace roster;
using namespace roster::capi;

struct roster_run {
  RunRequest request;
};

struct roster_line {
  explicit roster_line(CommandLine planned)
      : line(std::move(planned)), words(null_ended(line.words)) {}

  CommandLine line;
  std::vector<const char*> words;
};

namespace {

void visit(const CommandLine& line, roster_variable_visitor set, roster_word_visitor add,
           void* data) {
  if (!line.files.empty())
    fail("this launch needs files for its hosts; plan it with roster_job_plan_run()");
  visit_variables(line.variables, set, data);
  for (const std::string& word : line.words) call_back(add, data, word.c_str());
}

}  // namespace

roster_status roster_run_create(const char* self, roster_run** run) {
  return guarded([&] {
    require(self, run);
    *run = new roster_run{{.self = self}};
  });
}

void roster_run_destroy(roster_run* run) { delete run; }

roster_status roster_run_add_program(roster_run* run, const char* const* command) {
  return guarded([&] {
    require(run);
    run->request.programs.push_back({to_list(listed(command))});
  });
}

roster_status roster_run_set(roster_run* run, const char* option, const char* value) {
  return guarded([&] {
    require(run, option, value);
    run->request.set(option, value);
  });
}

roster_status roster_job_plan_run(roster_job* job, const roster_run* run, roster_line** line) {
  return guarded([&] {
    require(run, line);
    *line =
        new roster_line(use(job, [&](Job& read) { return plan_launch(read, run->request).line; }));
  });
}

roster_status roster_job_plan_shell(roster_job* job, const char* self, const char* host,
                                    const char* code, roster_line** line) {
  return guarded([&] {
    require(self, host, code, line);
    *line =
        new roster_line(use(job, [&](Job& read) { return shell_line(read, self, host, code); }));
  });
}

roster_status roster_job_launch_map(roster_job* job, roster_map** map) {
  return guarded([&] {
    require(job, map);
    const Inheritance& inherited = job->job.inheritance();
    if (!inherited.nodes || inherited.nodes->map.size() == 0)
      fail("`roster run` did not start this process, so it has no map of a launch");
    *map = new roster_map{decode(encode(inherited.nodes->map))};
  });
}

void roster_line_destroy(roster_line* line) { delete line; }

const char* const* roster_line_words(const roster_line* line) {
  return line != nullptr ? line->words.data() : nullptr;
}

roster_status roster_line_variables(const roster_line* line, roster_variable_visitor visit,
                                    void* data) {
  return guarded([&] {
    require(line, visit);
    visit_variables(line->line.variables, visit, data);
  });
}

const char* roster_line_file(const roster_line* line, int64_t index) {
  const bool exists = line != nullptr && index >= 0 && index < std::ssize(line->line.files);
  return exists ? line->line.files[index].path.c_str() : nullptr;
}

roster_status roster_line_write_file(const roster_line* line, int64_t index, roster_sink sink,
                                     void* data) {
  return guarded([&] {
    require(line);
    check_index(index, std::ssize(line->line.files), "file");
    const LaunchFile& file = line->line.files[index];
    write_to(sink, data, [&](Writer& out) {
      for (std::int64_t left = file.repeats; left > 0; --left) out.write(file.text);
    });
  });
}

roster_status roster_line_write(const roster_line* line, int brief, roster_sink sink, void* data) {
  return guarded([&] {
    require(line);
    write_to(sink, data,
             [&](Writer& out) { out.write(as_shell_code(line->line, brief != 0), '\n'); });
  });
}

const char* roster_signal_name(int number) { return signal_name(number); }

roster_status roster_job_launch_line(roster_job* job, const char* per, unsigned flags,
                                     const char* self, const char* const* command,
                                     roster_variable_visitor set, roster_word_visitor add,
                                     void* data, int64_t* copies) {
  return guarded([&] {
    require(per, self, set, add, copies);
    RunRequest request{.self = self,
                       .programs = {{to_list(listed(command))}},
                       .bind = (flags & ROSTER_RUN_BIND) != 0,
                       .own_gpus = (flags & ROSTER_BIND_OWN_GPUS) != 0,
                       .pin_threads = (flags & ROSTER_BIND_PIN_THREADS) != 0};
    request.set(to_integer(per) ? "np" : "per", per);
    visit(use(job, [&](Job& read) { return plan_launch(read, request).line; }), set, add, data);
    *copies = 0;
  });
}

roster_status roster_job_shell_line(roster_job* job, const char* host, const char* code,
                                    roster_variable_visitor set, roster_word_visitor add,
                                    void* data) {
  return guarded([&] {
    require(host, code, set, add);
    visit(use(job, [&](Job& read) { return shell_line(read, std::nullopt, host, code); }), set, add,
          data);
  });
}
