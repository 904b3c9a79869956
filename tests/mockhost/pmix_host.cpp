// A runtime's daemon in small: it asks a scheduler plugin for the nodes, places the ranks, tells a
// real PMIx server about the job, and runs this node's ranks.
//
//   pmix_host job|node PLUGIN MAP-BY N[,N...] PROGRAM [ARG...]      (one N for each context)
//
// With `node`, the server is told only of this node's ranks.
//
// It has no link to other nodes' daemons, so it lends the server no callbacks. Ranks can read all
// about a job of many nodes, but can fence and exchange data only within a job of one.
#include <pmix.h>
#include <pmix_server.h>
#include <roster/pmix.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <sstream>
#include <stdexcept>

#include "pmix_scheduler.hpp"

namespace {

using Map = std::unique_ptr<roster_map, decltype(&roster_map_destroy)>;

constexpr const char* job_name = "roster-example";

void check(roster_status status) {
  if (status != ROSTER_OK) throw std::runtime_error(roster_last_error());
}

// With no callback to wait for, the server's calls block, and may return either success.
void check(pmix_status_t status, const char* call) {
  if (status != PMIX_SUCCESS && status != PMIX_OPERATION_SUCCEEDED)
    throw std::runtime_error(std::string(call) + ": " + PMIx_Error_string(status));
}

std::string this_host() {
  std::array<char, ROSTER_NAME_SIZE> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

Map place(const std::vector<ScheduledNode>& nodes, const char* policy, const char* sizes) {
  roster_plan* plan = nullptr;
  check(roster_plan_create(&plan));
  const std::unique_ptr<roster_plan, decltype(&roster_plan_destroy)> owner(plan,
                                                                           roster_plan_destroy);
  for (const ScheduledNode& node : nodes)
    check(roster_plan_add_node(plan, node.name.c_str(), node.slots, 0, 0));
  std::istringstream list(sizes);
  for (std::string size; std::getline(list, size, ',');) {
    check(roster_plan_add_context(plan, nullptr));
    check(roster_plan_set(plan, "np", size.c_str()));
    check(roster_plan_set(plan, "map-by", policy));
  }
  roster_map* map = nullptr;
  check(roster_map_place(nullptr, plan, &map));
  return {map, roster_map_destroy};
}

std::vector<roster_rank> ranks_on(const roster_map* map, std::int64_t node) {
  std::int64_t count = 0;
  check(roster_map_ranks_on(map, node, nullptr, 0, &count));
  std::vector<roster_rank> ranks(count);
  check(roster_map_ranks_on(map, node, ranks.data(), count, &count));
  return ranks;
}

class Server {
 public:
  // The name must be the map's, which may have a domain where the system's has none.
  explicit Server(const char* node_name) {
    std::array<pmix_info_t, 2> name{};
    PMIX_INFO_LOAD(&name.front(), PMIX_HOSTNAME, node_name, PMIX_STRING);
    PMIX_INFO_LOAD(&name.back(), PMIX_HOSTNAME_KEEP_FQDN, nullptr, PMIX_BOOL);
    const pmix_status_t status = PMIx_server_init(&callbacks_, name.data(), name.size());
    PMIX_INFO_DESTRUCT(&name.front());
    check(status, "PMIx_server_init");
  }
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  ~Server() { PMIx_server_finalize(); }

 private:
  pmix_server_module_t callbacks_{};
};

// Some of what pmix.h leaves to the host.
std::vector<pmix_info_t> hosts_own_data(const roster_map* map, const char* program) {
  std::vector<pmix_info_t> data(3);
  const std::uint32_t session = 1;
  PMIX_INFO_LOAD(&data.at(0), PMIX_SESSION_ID, &session, PMIX_UINT32);
  PMIX_INFO_LOAD(&data.at(1), PMIX_NSPACE, job_name, PMIX_STRING);
  PMIX_INFO_LOAD(&data.at(2), PMIX_JOBID, job_name, PMIX_STRING);
  for (std::uint32_t number = 0; number < roster_map_number(map, ROSTER_MAP_CONTEXTS); ++number) {
    std::array<pmix_info_t, 3> context{};
    PMIX_INFO_LOAD(&context.at(0), PMIX_APPNUM, &number, PMIX_UINT32);
    PMIX_INFO_LOAD(&context.at(1), PMIX_WDIR, std::filesystem::current_path().c_str(), PMIX_STRING);
    PMIX_INFO_LOAD(&context.at(2), PMIX_APP_ARGV, program, PMIX_STRING);
    const pmix_data_array_t array{PMIX_INFO, context.size(), context.data()};
    pmix_info_t& entry = data.emplace_back();
    PMIX_INFO_LOAD(&entry, PMIX_APP_INFO_ARRAY, &array, PMIX_DATA_ARRAY);
    for (pmix_info_t& each : context) PMIX_INFO_DESTRUCT(&each);
  }
  return data;
}

void register_job(const roster_map* map, std::int64_t only_node, int local_ranks,
                  const char* program) {
  pmix_info_t* info = nullptr;
  size_t count = 0;
  check(only_node == ROSTER_UNKNOWN ? roster_pmix_job_data(map, &info, &count)
                                    : roster_pmix_node_data(map, only_node, 0, &info, &count),
        "roster's job data");
  std::vector<pmix_info_t> own = hosts_own_data(map, program);
  std::vector<pmix_info_t> all = own;  // shallow copies
  all.insert(all.end(), info, info + count);
  pmix_nspace_t name{};
  PMIX_LOAD_NSPACE(name, job_name);
  const pmix_status_t status =
      PMIx_server_register_nspace(name, local_ranks, all.data(), all.size(), nullptr, nullptr);
  for (pmix_info_t& each : own) PMIX_INFO_DESTRUCT(&each);
  PMIX_INFO_FREE(info, count);
  check(status, "PMIx_server_register_nspace");
}

pid_t start_rank(pmix_rank_t rank, char** command) {
  pmix_proc_t client{};
  PMIX_LOAD_PROCID(&client, job_name, rank);
  check(PMIx_server_register_client(&client, getuid(), getgid(), nullptr, nullptr, nullptr),
        "PMIx_server_register_client");
  char** variables = nullptr;
  PMIX_ARGV_COPY(variables, environ);
  const pmix_status_t status = PMIx_server_setup_fork(&client, &variables);
  pid_t child = 0;
  const bool started = status == PMIX_SUCCESS &&
                       posix_spawnp(&child, command[0], nullptr, nullptr, command, variables) == 0;
  PMIX_ARGV_FREE(variables);
  check(status, "PMIx_server_setup_fork");
  if (!started) throw std::runtime_error(std::string("cannot start ") + command[0]);
  return child;
}

// Whether every rank of this node succeeded.
bool run_here(const roster_map* map, const std::string& hostname, bool whole_job, char** command) {
  std::int64_t here = ROSTER_UNKNOWN;
  check(roster_map_find_node(map, hostname.c_str(), &here));
  if (here == ROSTER_UNKNOWN) throw std::runtime_error(hostname + " is not in the job");
  roster_map_node node{};
  check(roster_map_get_node(map, here, &node));
  const std::vector<roster_rank> ranks = ranks_on(map, here);

  // NOLINTNEXTLINE(concurrency-mt-unsafe): the server's threads have not started
  if (!whole_job && PMIX_VERSION_MAJOR < 5) setenv("PMIX_MCA_gds", "hash", 1);
  const Server server(node.name);
  register_job(map, whole_job ? ROSTER_UNKNOWN : here, static_cast<int>(ranks.size()), command[0]);
  std::vector<pid_t> children;
  children.reserve(ranks.size());
  for (const roster_rank& rank : ranks) children.push_back(start_rank(rank.rank, command));
  bool succeeded = true;
  for (const pid_t child : children) {
    int status = 0;
    succeeded &= waitpid(child, &status, 0) == child && status == 0;
  }
  return succeeded;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 6) {
    std::fputs("usage: pmix_host job|node PLUGIN MAP-BY N[,N...] PROGRAM [ARG...]\n", stderr);
    return 2;
  }
  try {
    const std::string hostname = this_host();
    const Map map = place(ask_scheduler(argv[2], hostname), argv[3], argv[4]);
    return run_here(map.get(), hostname, std::string_view(argv[1]) == "job", argv + 5) ? 0 : 1;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "pmix_host: %s\n", error.what());
    return 1;
  }
}
