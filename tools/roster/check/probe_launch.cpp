#include "probe_launch.hpp"

#include <sys/wait.h>

#include <algorithm>
#include <sstream>

#include "probe.hpp"

namespace roster::command {

ProbeLaunch::ProbeLaunch(const LaunchPlan& plan, const List& warnings,
                         std::vector<std::size_t> nodes)
    : nodes_(std::move(nodes)), probes_(nodes_.size()) {
  Pipe output;
  Pipe errors;
  const Descriptor nothing = open_null();
  id_ = start_launch(plan, warnings,
                     {.input = nothing.get(),
                      .output = output.write.get(),
                      .errors = errors.write.get(),
                      .leads_group = true});
  make_nonblocking(output_.pipe = std::move(output.read));
  make_nonblocking(errors_.pipe = std::move(errors.read));
}

std::vector<std::size_t> ProbeLaunch::nodes_without(bool ProbeState::* state) const {
  std::vector<std::size_t> found;
  for (std::size_t rank = 0; rank < probes_.size(); ++rank) {
    if (!(probes_[rank].*state)) found.push_back(nodes_[rank]);
  }
  return found;
}

bool ProbeLaunch::have_all_met() const {
  return std::ranges::all_of(probes_,
                             [](auto& probe) { return probe.row.connects.value_or(false); });
}

double ProbeLaunch::seconds_of_silence() const {
  return std::chrono::duration<double>(Clock::now() - last_news_).count();
}

std::string ProbeLaunch::launchers_words() const {
  constexpr std::size_t most_bytes = 400;
  if (launchers_words_.empty()) return "";
  return " The launcher said: \"" + launchers_words_.substr(1, most_bytes) +
         (launchers_words_.size() > most_bytes + 1 ? "...\"" : "\"");
}

void ProbeLaunch::add_to(Poll& poll) {
  for (Stream* stream : {&output_, &errors_}) stream->polled = poll.add(stream->pipe.get());
}

void ProbeLaunch::Stream::read(const std::function<void(const std::string&)>& take_line) {
  for (std::size_t before = 0; pipe && (before = text.size(), true);) {
    if (!read_some(pipe.get(), text)) pipe = Descriptor();
    if (text.size() == before) break;
  }
  std::istringstream lines(text.substr(0, text.rfind('\n') + 1));
  text.erase(0, text.rfind('\n') + 1);
  for (std::string line; std::getline(lines, line);) take_line(line);
}

void ProbeLaunch::update(const Poll& poll, std::set<std::string>& said) {
  int status = 0;
  const bool has_ended = !status_ && waitpid(id_, &status, WNOHANG) > 0;
  if (has_ended) status_ = was_signalled_ ? 0 : status_of(status);
  if (has_ended || poll.is_ready(output_.polled))
    output_.read([&](const std::string& line) { take_report(line); });
  if (!has_ended && !poll.is_ready(errors_.polled)) return;
  errors_.read([&](std::string line) {
    constexpr std::string_view own = "roster: ";
    if (line.starts_with(own)) line.erase(0, own.size());
    std::ranges::replace_if(line, [](unsigned char c) { return c < ' ' || c == 0x7f; }, ' ');
    if (was_signalled_ || line.find_first_not_of("-= ") == std::string::npos) return;
    if (!line.starts_with("warning: ")) {
      launchers_words_ += ' ' + line;
    } else if (said.insert(line).second) {
      say(line);
    }
  });
}

// The launch has put a label before each line.
void ProbeLaunch::take_report(const std::string& line) {
  std::istringstream fields(line);
  std::string label;
  std::size_t rank = 0;
  std::string kind;
  std::string text;
  if (was_signalled_ || !(fields >> label >> rank >> kind) || rank >= probes_.size()) return;
  std::getline(fields >> std::ws, text);
  last_news_ = Clock::now();
  ProbeState& probe = probes_[rank];
  const std::int64_t number = std::strtoll(text.c_str(), nullptr, 10);
  if (kind == told::host)
    probe = {.row = {.name = text}, .has_started = true, .twin = probe.row.name};
  if (kind == told::twin) probe.twin = text;
  if (kind == told::nodes) probe.nodes = number;
  if (kind == told::slots) probe.slots = number;
  if (kind == told::step) probe.step = text;
  if (kind == told::cpus) probe.row.cpus = number;
  if (kind == told::gpus) probe.row.gpus = number;
  if (kind == told::memory) probe.row.memory = number;
  if (kind == told::problem) probe.row.problems.push_back(text);
  if (kind == told::note) probe.row.notes.push_back(text);
  if (kind == told::checked) probe.has_checked = true;
  if (kind == told::trying) probe.obstacle = text;
  if (kind == told::reached) probe.row.connects = true;
  if (kind == told::listens || kind == told::deaf) listens_ = kind == told::listens;
}

void ProbeLaunch::signal(int number) {
  was_signalled_ = true;
  if (is_running()) kill(id_, number);
}

}  // namespace roster::command
