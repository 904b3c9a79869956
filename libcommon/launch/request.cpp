#include "launch/request.hpp"

#include <array>
#include <csignal>

#include "text/signals.hpp"
#include "text/strings.hpp"
#include "text/suggest.hpp"

namespace roster {
namespace {

constexpr auto switches = std::to_array<std::pair<std::string_view, bool RunRequest::*>>(
    {{"bind", &RunRequest::bind},
     {"own-gpus", &RunRequest::own_gpus},
     {"pin-threads", &RunRequest::pin_threads},
     {"label", &RunRequest::label},
     {"mpi", &RunRequest::mpi},
     {"no-mpi", &RunRequest::no_mpi}});

// False if it is no option of the whole launch.
bool set_for_launch(RunRequest& request, std::string_view option, std::string_view value) {
  if (option == "per") {
    if (to_integer(value))
      fail("it takes no number; for ", value, " tasks a node, give -n ", value, " --per node");
    request.per = static_cast<RunRequest::Per>(choose("kind", value, {"slot", "node", "gpu"}));
  } else if (option == "cores-per-task") {
    const std::int64_t cores = parse_integer(value, 1);
    if (request.cores_per_task.value_or(cores) != cores) fail("all programs must have the same");
    request.cores_per_task = cores;
  } else if (option == "output") {
    if (value.empty()) fail("expected a directory, found nothing");
    request.output = value;
  } else if (option == "signal") {
    const auto [name, seconds] = cut(value, '@');
    if (seconds.empty()) fail("expected SIGNAL@SECONDS, such as USR1@300, found ", excerpt(value));
    request.signal = parse_signal(name);
    request.seconds_before_end = parse_integer(seconds, 0);
  } else {
    const auto* found = std::ranges::find(switches, option, [](auto& row) { return row.first; });
    if (found == switches.end()) return false;
    request.*found->second = choose("value", value, {"false", "true"}) == 1;
  }
  return true;
}

}  // namespace

void RunRequest::set(std::string_view option, std::string_view value) {
  try {
    if (set_for_launch(*this, option, value)) return;
  } catch (const Error& error) {
    refuse_value(option, error.what());
  }
  if (programs.empty()) fail<UsageError>("add a program before setting its options");
  programs.back().context.set(option, value);
}

void RunRequest::check() const {
  if (programs.empty() ||
      std::ranges::any_of(programs, [](auto& each) { return each.words.empty(); }))
    fail<UsageError>("expected: roster run [OPTION...] -- COMMAND [ARGUMENT...]");
  if (own_gpus && !bind) fail<UsageError>("--own-gpus needs --bind");
  if (pin_threads && !bind) fail<UsageError>("--pin-threads needs --bind");
  if (mpi && no_mpi) fail<UsageError>("give only one of --mpi and --no-mpi");
  if (per != Per::slot && programs.size() > 1)
    fail<UsageError>("--per is for one program; give each of several its own -n and --map-by");
  for (const Program& program : programs) {
    const Context& context = program.context;
    if (context.bind || (context.policy && context.policy->cores_per_rank))
      fail<UsageError>("to bind tasks to so many cores each, give --bind -c CORES");
  }
}

}  // namespace roster
