// Spark standalone: the declared workers, or this host under an executor.
#include <vector>

#include "adapter/table.hpp"
#include "hostlist/name.hpp"

namespace roster::plugin {
namespace {

// Returns why the file cannot be opened, if so.
std::optional<std::string> add_workers(const Host& host, const Setting& file) {
  std::vector<std::string> names;
  auto unreadable = host.try_read_lines(file, [&](const Line& line) {
    for (const std::string_view name : split(line.text, blanks)) {
      // Naming a worker again starts no second one.
      const auto known = host.find_node(name);
      if (known && same_host(names.at(*known), name)) continue;
      if (host.add_node(name, 1) == std::ssize(names)) names.emplace_back(name);
    }
  });
  if (unreadable) return unreadable;
  if (names.empty()) fail(file.name(), ": ", file_label(file.text()), " names no host");
  host.warn("these are the workers declared in ", file_label(file.text()), " (", file.name(),
            "), which may not be the ones that run the application");
  return std::nullopt;
}

void add_default_workers(const Host& host) {
  const Setting folder = host.any_variable({"SPARK_CONF_DIR", "SPARK_HOME"});
  const char* below = folder.name() == "SPARK_HOME" ? "/conf/" : "/";
  for (const char* name : {"workers", "slaves"}) {
    const std::string path = cat(folder.text(), below, name);
    if (folder && !add_workers(host, {folder.name(), path.c_str()})) return;
  }
  host.add_node("localhost", 1);
  host.warn("Spark has no workers file; assuming localhost, as its start scripts do");
}

Outcome read_allocation(const Host& host) {
  const bool in_executor(host.any_variable({"SPARK_EXECUTOR_DIRS", "SPARK_LOG_URL_STDOUT"}));
  const Setting file = host.any_variable({"SPARK_SLAVES", "SPARK_WORKERS"});
  if (!in_executor && !file && !host.variable("MASTER").text().starts_with("spark://") &&
      !host.asked_by_name()) {
    return not_mine("none of SPARK_EXECUTOR_DIRS, SPARK_WORKERS and MASTER=spark://... is set");
  }
  host.set(ROSTER_FACT_TRAITS, ROSTER_TRAIT_DECLARED | ROSTER_TRAIT_HINT);
  if (in_executor) {
    host.add_node(host.hostname(), 1);
    // OpenMP allows a list, one count for each level of nesting.
    const auto threads = to_integer(cut(host.variable("OMP_NUM_THREADS").text(), ',').first);
    if (threads > 0) host.set(ROSTER_FACT_TASK_CORES, threads);
  } else if (!file) {
    add_default_workers(host);
  } else if (const auto unreadable = add_workers(host, file)) {
    fail(*unreadable);
  }
  return done();
}

constexpr std::array readers{reader<read_allocation>(ROSTER_ROLE_ALLOCATION, "spark", 10)};

}  // namespace
}  // namespace roster::plugin

ROSTER_WAKES_ON("SPARK_EXECUTOR_DIRS SPARK_LOG_URL_STDOUT SPARK_SLAVES SPARK_WORKERS MASTER");
ROSTER_PLUGIN("spark", roster::plugin::readers)
