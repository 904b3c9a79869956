#include <sched.h>

#include <charconv>

#include "process.hpp"
#include "session.hpp"

namespace roster::command {
namespace {

void apply(void* failed, const char* name, const char* value) {
  if (!set_variable(name, value)) *static_cast<bool*>(failed) = true;
}

// "+" and then the word, in which %XX stands for a byte.
std::string decoded(std::string_view text) {
  std::string word;
  bool fits = text.starts_with('+');
  for (std::size_t at = 1; fits && at < text.size(); ++at) {
    unsigned char byte = text[at];
    if (byte == '%') {
      const std::string_view digits = text.substr(at + 1, 2);
      fits = digits.size() == 2 &&
             std::from_chars(digits.begin(), digits.end(), byte, 16).ptr == digits.end() &&
             byte != 0;
      at += 2;
    }
    word += static_cast<char>(byte);
  }
  if (!fits)
    throw Failure(bad_usage, "--encoded: `roster run` did not write '" + std::string(text) + "'");
  return word;
}

void keep_to_own_cpus(roster_job* job) {
  const char* const* ids = nullptr;
  check(roster_job_get_list(job, "part_cpus", &ids));
  if (ids == nullptr) return;
  std::vector<cpu_set_t> mask;
  for (; *ids != nullptr; ++ids) {
    const std::size_t id = std::stoul(*ids);
    mask.resize(std::max(mask.size(), id / CPU_SETSIZE + 1));
    CPU_SET_S(id, mask.size() * sizeof(cpu_set_t), mask.data());
  }
  if (sched_setaffinity(0, mask.size() * sizeof(cpu_set_t), mask.data()) != 0)
    say("warning: the system does not let this part keep to its own CPUs");
}

}  // namespace

void run_bind(const Request& request, Session& session) {
  if (request.tasks == ROSTER_UNKNOWN || request.cores_per_task == ROSTER_UNKNOWN)
    throw Failure(bad_input, "expected a count of at least 1, found -1");
  print_from([&](auto sink, void* data) {
    return roster_job_write_binding(session.job(), request.tasks.value_or(ROSTER_UNKNOWN),
                                    request.cores_per_task.value_or(ROSTER_UNKNOWN),
                                    or_null(request.cpus), request.json ? 1 : 0, sink, data);
  });
}

void run_env(const Request& request, Session& session) {
  print_from([&](auto sink, void* data) {
    return roster_job_write_variables(session.job(), or_null(request.count), request.json ? 1 : 0,
                                      sink, data);
  });
}

void run_exec(const Request& request, Session& session) {
  if (request.words.empty())
    throw Failure(bad_usage, "expected: roster exec -- COMMAND [ARGUMENT...]");
  const char* misplaced = nullptr;
  check(roster_job_get_text(session.job(), "misplaced", &misplaced));
  if (misplaced != nullptr) throw Failure(bad_input, misplaced);
  bool failed = false;
  check(roster_job_variables(session.job(), or_null(request.count), apply, &failed));
  if (request.bind)
    check(roster_job_bind(session.job(), request.own_gpus ? ROSTER_BIND_OWN_GPUS : 0, apply,
                          &failed));
  if (failed) throw std::bad_alloc();
  Words words = request.words;
  for (std::string& word : words) word = request.encoded ? decoded(word) : word;
  if (request.own_cpus && !request.bind) keep_to_own_cpus(session.job());
  session.report();
  session.restore_environment();
  if (request.watch)
    watch(words, choose("kind of --watch", *request.watch, {"status", "pmi"}) == 1);
  become(words);
}

}  // namespace roster::command
