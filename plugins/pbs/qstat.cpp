#include "qstat.hpp"

#include "node_file.hpp"

namespace roster::plugin::pbs {

std::int64_t parse_size(std::string_view text) {
  constexpr std::int64_t most = std::int64_t{1} << 56;
  const std::size_t digits = std::min(text.find_first_not_of("0123456789"), text.size());
  const std::string unit = lowered(text.substr(digits));
  const std::size_t power = unit.empty() ? 0 : std::string_view("kmgtp").find(unit.front()) + 1;
  if (const std::string rest = unit.substr(power > 0 ? 1 : 0);
      !rest.empty() && rest != "b" && rest != "w")
    fail("expected a size such as 2gb, found ", excerpt(text));
  const std::size_t shift = 10 * power + (unit.ends_with('w') ? 3 : 0);
  return parse_integer(text.substr(0, digits), 0, most >> shift) << shift;
}

void report_runs(const Host& host, const std::string& runs, const std::string& source) {
  host.cite(ROSTER_FACT_RESTART_COUNT, source);
  if (const Count count = to_integer(runs); count > 0 && count <= max_ranks)
    host.set(ROSTER_FACT_RESTART_COUNT, *count - 1);
}

Outcome ask_qstat(const Host& host) {
  const std::string id(host.variable("PBS_JOBID").text());
  if (id.empty() || !is_digit(id.front())) return not_mine("PBS_JOBID is no job's id");
  const bool torque = is_torque(host);
  const List question =
      torque ? List{"-PBS_QSTAT_*", "qstat", "-x", id} : List{"qstat", "-f", "-F", "json", id};
  return done_if(host.ask(question, 0, [&](std::string_view reply) {
    return (torque ? read_torque_reply : read_openpbs_reply)(host, reply);
  }));
}

}  // namespace roster::plugin::pbs
