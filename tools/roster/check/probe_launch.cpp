#include "probe_launch.hpp"

namespace roster::command {

ProbeLaunch::ProbeLaunch(Keeper& keeper, LaunchPlan plan, std::vector<std::size_t> nodes)
    : console_(keeper.console),
      nodes_(std::move(nodes)),
      probes_(nodes_.size()),
      launch_(keeper.loop, std::move(plan), {this}, false) {}

void ProbeLaunch::on_event(const Event& event) {
  if (event.kind == Event::Kind::warning) console_.on_event(event);
  if (event.kind != Event::Kind::result) return;
  auto report = from_bytes<ProbeReport>(event.data);
  if (report.rank < 0 || report.rank >= std::ssize(probes_)) return;
  last_news_ = Clock::now();
  ProbeReport& known = probes_[report.rank];
  // A probe passes on only the last report of another.
  if (report.rank != event.rank) report.twin = known.row.name;
  known = std::move(report);
}

void ProbeLaunch::on_text(int stream, std::string_view text) {
  if (stream == STDERR_FILENO && launcher_text_.size() < 4096) launcher_text_ += text;
}

std::vector<std::size_t> ProbeLaunch::nodes_without(bool ProbeReport::* state) const {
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

std::string ProbeLaunch::launcher_quote() const {
  List lines;
  for (const std::string_view line : split(launcher_text_, "\n")) {
    if (line.find_first_not_of("-= ") != std::string_view::npos)
      lines.push_back(replaced(std::string(line), "roster: ", ""));
  }
  return lines.empty() ? "" : cat(" The launcher said: \"", printable(join(lines, " "), 400), '"');
}

}  // namespace roster::command
