#include "node_file.hpp"

namespace roster::plugin::pbs {
namespace {

// The environment wins over the file, and in each the MoM's own home over the common one.
std::string find_home(const Host& host) {
  const Setting chosen = host.variable("PBS_CONF_FILE");
  const std::string path(chosen ? chosen.text() : "/etc/pbs.conf");
  std::string common(host.variable("PBS_HOME").text());
  std::string own(host.variable("PBS_MOM_HOME").text());
  if (!own.empty()) return own;

  const bool has_common = !common.empty();
  std::string needed;
  host.keep_only(path, needed);
  const auto visit = [&](const Line& line) {
    const auto [key, value] = cut(line.text, '=');
    if (key != "PBS_MOM_HOME" && (key != "PBS_HOME" || has_common)) return;
    (key == "PBS_HOME" ? common : own) = trim(value);
    needed += cat(line.text, '\n');
  };
  host.try_read_lines(Setting("PBS_CONF_FILE", path.c_str()), visit, Comments::keep);
  host.keep_only(path, needed);
  return own.empty() ? common : own;
}

// After `qsub -V`, a task that gets no file of its own keeps the one of the job that submitted it.
bool is_another_jobs(std::string_view path, std::string_view id) {
  const auto parts = split(path, "/");
  return parts.size() >= 2 && parts[parts.size() - 2] == "aux" && is_digit(parts.back().front()) &&
         cut(parts.back(), '.').first != cut(id, '.').first;
}

}  // namespace

bool is_torque(const Host& host) {
  return host.variable("PBS_VERSION").text().starts_with("TORQUE-") || host.variable("PBS_NP");
}

bool started_as_task(const Host& host) {
  const Setting number = host.variable("PBS_TASKNUM");
  return number && number.text() != "1";
}

std::optional<std::string> own_node_file(const Host& host, const Setting& id, const Setting& file) {
  const std::string_view path = file.text();
  if (!id || (file.exists() && !(started_as_task(host) && is_another_jobs(path, id.text()))))
    return std::nullopt;
  if (file) return cat(path.substr(0, path.rfind('/') + 1), id.text());
  // TORQUE writes the file on the first host alone, and names it there.
  const std::string home = is_torque(host) ? "" : find_home(host);
  return home.empty() ? home : cat(home, "/aux/", id.text());
}

}  // namespace roster::plugin::pbs
