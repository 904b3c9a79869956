// What a probe looks at on its own node.
#include <ifaddrs.h>
#include <net/if.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <filesystem>
#include <fstream>
#include <map>
#include <set>
#include <system_error>

#include "commands/session.hpp"
#include "os/descriptors.hpp"
#include "probe.hpp"
#include "table.hpp"
#include "world/client.hpp"

namespace roster::command {
namespace {

using Limits = std::map<std::string, std::int64_t>;

std::string reason() { return std::generic_category().message(errno); }

std::string variable(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): there is one thread
  return value != nullptr ? value : "";
}

// A site may keep an eighth of what it counts for the system.
bool falls_short(std::int64_t found, std::int64_t allocated) {
  return found != ROSTER_UNKNOWN && allocated > 0 && found < allocated - allocated / 8;
}

// For execvp(), an empty entry is the working directory.
Text find_on_path(const std::string& name) {
  const bool has_empty_entry = cat(':', variable("PATH"), ':').find("::") != std::string::npos;
  return find_program(name, {cat("PATH=", variable("PATH"), has_empty_entry ? ":." : "")});
}

// The program that a script's first line names, through `env` too.
Text interpreter_of(const std::string& path) {
  std::array<char, 256> start{};
  std::ifstream(path).get(start.data(), start.size());
  if (!std::string_view(start.data()).starts_with("#!")) return std::nullopt;
  const List words = to_list(split(start.data() + 2, " \t"));
  if (words.empty()) return std::nullopt;
  const bool searches = words.size() == 2 && words[0].ends_with("/env") && words[1][0] != '-';
  // The kernel takes a carriage return for a part of the last word.
  const bool is_last = searches || words.size() == 1;
  return words[searches ? 1 : 0] +
         (is_last && std::string_view(start.data()).ends_with('\r') ? "\r" : "");
}

// Those that are up and have an address.
std::set<std::string> network_interfaces() {
  std::set<std::string> names;
  ifaddrs* first = nullptr;
  if (getifaddrs(&first) != 0) fail_with("cannot list the network interfaces", errno);
  const Owned<ifaddrs, freeifaddrs> all(first);
  for (const ifaddrs* one = first; one != nullptr; one = one->ifa_next) {
    if (one->ifa_addr != nullptr && one->ifa_addr->sa_family != AF_PACKET &&
        (one->ifa_flags & IFF_UP) != 0)
      names.insert(one->ifa_name);
  }
  return names;
}

// One name must match as a prefix, or after "=" exactly. After "^" the list is of those to avoid.
bool nccl_finds_one(std::string list, const std::set<std::string>& names) {
  const auto take = [&](char mark) { return list.starts_with(mark) && (list.erase(0, 1), true); };
  const bool avoids = take('^');
  const bool is_exact = take('=');
  return std::ranges::any_of(names, [&](const std::string& name) {
    return avoids != std::ranges::any_of(split(list, ","), [&](std::string_view item) {
             item = item.substr(0, item.find(':'));
             return !item.empty() && (is_exact ? name == item : name.starts_with(item));
           });
  });
}

class Inspection {
 public:
  Inspection(roster_job* job, const ProbeOrder& order, Reporter& reporter)
      : job_(job), order_(order), reporter_(reporter) {}

  void run() {
    step("reading the node's CPUs", &Inspection::count_cpus);
    step("reading the node's memory", &Inspection::measure_memory);
    step("looking for GPUs", &Inspection::count_gpus);
    step("listing the network interfaces", &Inspection::find_interfaces);
    step("writing to the scratch directory", &Inspection::write_scratch);
    step("entering the working directory", &Inspection::enter_directory);
    if (!order_.program.empty()) step("looking for the program", &Inspection::find_command);
  }

 private:
  void step(const char* what, void (Inspection::*look)()) {
    reporter_.report.step = what;
    reporter_.send();
    try {
      (this->*look)();
    } catch (const Error& failure) {
      problem(failure.what());
    }
  }

  void problem(const std::string& text) { row_.problems.push_back(printable(text, 2000)); }

  std::int64_t number(const char* key) const {
    std::int64_t value = 0;
    check(roster_job_get_number(job_, key, &value));
    return value;
  }

  std::int64_t number_of_node(const char* key) const {
    std::int64_t value = ROSTER_UNKNOWN;
    if (const std::int64_t node = number("node_rank"); node != ROSTER_UNKNOWN)
      check(roster_job_node_number(job_, node, key, &value));
    return value;
  }

  std::int64_t length_of(const char* key) const {
    const char* const* items = nullptr;
    check(roster_job_get_list(job_, key, &items));
    return length_of_list(items);
  }

  Limits limits(auto visit_limits, unsigned flags) const {
    Limits all;
    const roster_limit_visitor add = [](void* data, const char* source, std::int64_t limit) {
      (*static_cast<Limits*>(data))[source] = limit;
    };
    check(visit_limits(job_, flags, add, &all));
    return all;
  }

  // A job that asked for one thread of each core is charged for all of them.
  std::int64_t threads_of_bound_cores(const Limits& threads) const {
    const Limits cores =
        limits(roster_job_core_limits, ROSTER_CORES_OF_JOB | ROSTER_CORES_PHYSICAL);
    return cores.at("bound") *
           (threads.at("allowed") / std::max<std::int64_t>(cores.at("allowed"), 1));
  }

  void count_cpus() {
    const Limits cpus = limits(roster_job_core_limits, ROSTER_CORES_OF_JOB);
    const std::int64_t usable = cpus.at("usable");
    row_.cpus = usable;
    const std::int64_t of_part = length_of("part_cpus");
    const std::int64_t allocated = of_part > 0 ? of_part : cpus.at("scheduler");
    const std::string shortfall = "tasks can use only " + std::to_string(usable) + " of the " +
                                  std::to_string(allocated) + " CPUs that were allocated, ";
    if (falls_short(cpus.at("cgroup"), allocated)) {
      problem(shortfall +
              "because of a cgroup's quota. Raise the container's CPU limit, or tell the site's "
              "staff.");
    } else if (falls_short(cpus.at("allowed"), allocated)) {
      problem(shortfall + "because the machine or its cpuset has no more. Tell the site's staff.");
    } else if (falls_short(cpus.at("bound"), allocated) &&
               falls_short(threads_of_bound_cores(cpus), allocated)) {
      problem(shortfall +
              "because they are bound to so few. Look for taskset, numactl or a binding "
              "option in the script, the login files and run_flags.");
    }
    count_threads(usable);
  }

  // How many tasks the script will start on a node is not known here.
  void count_threads(std::int64_t cpus) {
    const std::int64_t slots = number_of_node("slots");
    for (const char* name : {"OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"}) {
      const std::int64_t threads = std::strtoll(variable(name).c_str(), nullptr, 10);
      const std::string setting = std::string(name) + " is " + variable(name);
      if (threads > cpus) {
        problem(setting + ", but there " +
                (cpus == 1 ? "is only 1 CPU" : "are only " + std::to_string(cpus) + " CPUs") +
                ", so the threads will wait for each other. Unset it, and `roster run` gives each "
                "task the right number.");
      } else if (threads > 1 && threads * slots > cpus) {
        row_.notes.push_back(printable(setting) +
                             ", which is too many if a task starts in each of the " +
                             std::to_string(slots) + " slots.");
      }
    }
  }

  void measure_memory() {
    const Limits bytes = limits(roster_job_memory_limits, ROSTER_MEMORY_OF_JOB);
    if (bytes.at("usable") == ROSTER_UNKNOWN) return;
    row_.memory = bytes.at("usable");
    const std::int64_t allocated = bytes.at("scheduler");
    const bool is_machine = falls_short(bytes.at("machine"), allocated);
    if (is_machine || falls_short(bytes.at("cgroup"), allocated))
      problem("tasks can use only " + describe_bytes(bytes.at("usable")) + " of the " +
              describe_bytes(allocated) + " of memory that were allocated, because " +
              (is_machine ? "the machine has no more" : "of a cgroup's limit") +
              ". Plan for what `roster memory` prints, and tell the site's staff.");
  }

  void count_gpus() {
    const std::int64_t usable = length_of("gpu_ids");
    if (usable == ROSTER_UNKNOWN) return;
    row_.gpus = usable;
    if (const std::int64_t allocated = number_of_node("gpus"); usable < allocated)
      problem("tasks can use only " + std::to_string(usable) + " of the " +
              std::to_string(allocated) +
              " GPUs that were allocated. Unset CUDA_VISIBLE_DEVICES or its kin if the script or a "
              "login file sets it; otherwise tell the site's staff.");
  }

  void find_interfaces() {
    const std::set<std::string> names = network_interfaces();
    // Every name of these lists must exist. Open MPI also takes networks, and needs only one to
    // fit.
    for (const char* name : {"GLOO_SOCKET_IFNAME", "TP_SOCKET_IFNAME"}) {
      for (const std::string& item : to_list(split(variable(name), ","))) {
        if (!names.contains(item)) miss_interface(name, "network interface as " + item, names);
      }
    }
    if (const char* name = "OMPI_MCA_btl_tcp_if_include";
        !variable(name).empty() && variable(name).find('/') == std::string::npos &&
        !nccl_finds_one('=' + variable(name), names))
      miss_interface(name, "network interface", names);
    if (const char* name = "NCCL_SOCKET_IFNAME";
        !variable(name).empty() && !nccl_finds_one(variable(name), names))
      miss_interface(name, "network interface", names);

    const std::string wanted = variable("NCCL_IB_HCA");
    if (wanted.empty() || wanted.starts_with('^') || variable("NCCL_IB_DISABLE") == "1") return;
    std::set<std::string> adapters;
    std::error_code none;
    for (const auto& entry : std::filesystem::directory_iterator("/sys/class/infiniband", none))
      adapters.insert(entry.path().filename());
    if (!nccl_finds_one(wanted, adapters))
      miss_interface("NCCL_IB_HCA", "InfiniBand adapter", adapters);
  }

  void miss_interface(const char* name, const std::string& kind,
                      const std::set<std::string>& present) {
    constexpr std::size_t most_bytes = 100;
    std::string list;
    for (const std::string& one : present) {
      if (list.size() < most_bytes) list += (list.empty() ? "" : ", ") + one;
    }
    const std::string fault = variable(name).starts_with('^')
                                  ? "that excludes every " + kind + " that"
                                  : "no such " + kind;
    problem(std::string(name) + " is " + variable(name) + ", but " + fault + " is up. Unset it" +
            (list.empty() ? "." : ", or choose from " + list + '.'));
  }

  void write_scratch() {
    const char* directory = nullptr;
    check(roster_job_get_text(job_, "scratch", &directory));
    if (directory == nullptr) return;
    std::string path = std::string(directory) + "/.roster-check-XXXXXX";
    const Descriptor file(mkstemp(path.data()));
    int error = file ? 0 : errno;
    if (file) unlink(path.c_str());
    if (file) error = write_all(file.get(), std::string(1 << 12, ' '));
    if (error != 0)
      problem("cannot write to the scratch directory " + std::string(directory) + ": " +
              std::generic_category().message(error) +
              ". Make it or clear it, or give the tasks another TMPDIR.");
  }

  void enter_directory() {
    is_in_directory_ = chdir(order_.directory.c_str()) == 0;
    if (!is_in_directory_)
      problem("cannot enter the working directory " + order_.directory + ": " + reason() +
              ". Start the job from a file system that all nodes have mounted.");
  }

  void find_command() {
    const auto can_tell = [&](const std::string& path) {
      return is_in_directory_ || path.starts_with('/');
    };
    const std::string advice =
        " Check the path, which must be on a file system that all nodes share.";
    if (!order_.script.empty() && can_tell(order_.script) &&
        access(order_.script.c_str(), R_OK) != 0)
      problem("cannot read " + order_.script + ": " + reason() + '.' + advice);
    const bool is_path = order_.program.find('/') != std::string::npos;
    if (is_path && !can_tell(order_.program)) return;
    const Text path = find_on_path(order_.program);
    std::error_code unknown;
    if (!path && order_.program.find('=') < order_.program.find('/')) {
      problem(order_.program + " is no program, and no shell reads the command. Put `env` first.");
    } else if (!path && is_path && std::filesystem::is_directory(order_.program, unknown)) {
      problem(order_.program + " is a directory. Name the program in it.");
    } else if (!path && !is_path) {
      problem("there is no program " + order_.program +
              " on PATH. Load its module or environment "
              "first, from a file system that all nodes share.");
    } else if (!path) {
      problem(access(order_.program.c_str(), F_OK) != 0
                  ? "there is no program " + order_.program + '.' + advice
                  : order_.program +
                        " is not executable. Try chmod +x, or a file system that allows programs.");
    } else if (const Text interpreter = interpreter_of(*path);
               interpreter && !find_on_path(*interpreter)) {
      problem(
          interpreter->ends_with('\r')
              ? order_.program +
                    " has Windows line ends, so it cannot start. Convert it with dos2unix."
              : order_.program + " needs " + *interpreter +
                    ", which is missing. Correct its first line, or load that program's module.");
    }
  }

  roster_job* job_;
  const ProbeOrder& order_;
  Reporter& reporter_;
  Row& row_ = reporter_.report.row;
  bool is_in_directory_ = false;
};

}  // namespace

void inspect_node(roster_job* job, const ProbeOrder& order, Reporter& reporter) {
  Inspection(job, order, reporter).run();
}

}  // namespace roster::command
