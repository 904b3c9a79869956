// mca_rmaps_roster: places mpirun's ranks by roster's rules.
#include <cstdlib>
#include <cstring>
#include <list>
#include <optional>
#include <span>
#include <string>
#include <utility>

#include "binding.hpp"

namespace roster::openmpi {
namespace {

using mpirun::Destroy;

std::optional<std::string> text_of(opal_list_t& attributes, orte_attribute_key_t key) {
  void* text = nullptr;
  if (!orte_get_attribute(&attributes, key, &text, OPAL_STRING) || text == nullptr) return {};
  const std::unique_ptr<void, Destroy<std::free>> owner(text);
  return static_cast<const char*>(text);
}

// The value for roster's "map-by"; none if roster has no such policy.
std::optional<std::string> policy_of(const orte_job_map_t& wanted) {
  if (wanted.ppr != nullptr) {
    const std::string pattern = wanted.ppr;
    if (pattern.substr(pattern.find(':') + 1) != "node") return {};
    return "ppr:" + pattern;
  }
  switch (ORTE_GET_MAPPING_POLICY(wanted.mapping)) {
    case ORTE_MAPPING_BYSLOT: return "slot";
    case ORTE_MAPPING_BYNODE: return "node";
    case ORTE_MAPPING_SEQ: return "seq";
    case ORTE_MAPPING_BYUSER: return {};
    default: break;
  }
  // Open MPI has filled in its own default, which is by core or by socket.
  if ((wanted.mapping & ORTE_MAPPING_GIVEN) == 0) return "slot";
  return {};
}

// Open MPI looks at this parameter only if its own mapper for rank files is loaded.
bool rankfile_given() {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): mpirun changes its environment on this thread only
  const auto is_set = [](const char* name) { return std::getenv(name) != nullptr; };
  return orte_rankfile != nullptr || is_set("OMPI_MCA_rmaps_rank_file_path") ||
         is_set("OMPI_MCA_orte_rankfile");
}

// Names what the user asked for that roster does not do.
std::optional<std::string> unsupported_request(const orte_job_map_t& wanted) {
  if (wanted.req_mapper != nullptr && std::strcmp(wanted.req_mapper, "roster") != 0)
    return std::string("the mapper ") + wanted.req_mapper;
  if (rankfile_given()) return "--rankfile";
  const auto policy = policy_of(wanted);
  if (!policy && wanted.ppr != nullptr) return std::string("--map-by ppr:") + wanted.ppr;
  if (!policy || (wanted.mapping & ORTE_MAPPING_SPAN) != 0)
    return std::string("--map-by ") + orte_rmaps_base_print_mapping(wanted.mapping);
  const int implied = policy == "node" ? ORTE_RANK_BY_NODE : ORTE_RANK_BY_SLOT;
  if ((wanted.ranking & ORTE_RANKING_GIVEN) != 0 &&
      ORTE_GET_RANKING_POLICY(wanted.ranking) != implied)
    return std::string("--rank-by ") + orte_rmaps_base_print_ranking(wanted.ranking);
  return {};
}

// So it is under --novm, and for a spawn by a program that no mpirun started.
bool daemons_come_later() {
  orte_job_t* daemons = orte_get_job_data_object(ORTE_PROC_MY_NAME->jobid);
  return orte_get_attribute(&daemons->attributes, ORTE_JOB_NO_VM, nullptr, OPAL_BOOL);
}

bool is_usable(const orte_node_t* node, const orte_job_t& launch) {
  const bool no_local = (launch.map->mapping & ORTE_MAPPING_NO_USE_LOCAL) != 0;
  if (node == head_node() && (no_local || !orte_hnp_is_allocated)) return false;
  const bool reachable = node->daemon != nullptr || daemons_come_later();
  return reachable && node->slots > 0 && !ORTE_FLAG_TEST(node, ORTE_NODE_NON_USABLE) &&
         node->state != ORTE_NODE_STATE_DOWN && node->state != ORTE_NODE_STATE_DO_NOT_USE &&
         node->state != ORTE_NODE_STATE_NOT_INCLUDED;
}

std::vector<mpirun_node> usable_nodes(const orte_job_t& launch) {
  std::vector<mpirun_node> nodes;
  for (orte_node_t* node : items_of<orte_node_t>(orte_node_pool)) {
    if (!is_usable(node, launch)) continue;
    nodes.push_back(
        {node, node->name, node->slots, node->slots_inuse,
         node == head_node() || std::strcmp(node->name, orte_process_info.nodename) == 0});
  }
  return nodes;
}

// They point into `texts`.
std::vector<mpirun_program> programs_of(const orte_job_t& launch, std::list<std::string>& texts) {
  std::vector<mpirun_program> programs;
  for (orte_app_context_t* app : items_of<orte_app_context_t>(launch.apps)) {
    const auto keep = [&](orte_attribute_key_t key) {
      const auto text = text_of(app->attributes, key);
      return text ? texts.emplace_back(*text).c_str() : nullptr;
    };
    mpirun_program program{app->app, static_cast<int>(app->num_procs), keep(ORTE_APP_HOSTFILE),
                           keep(ORTE_APP_DASH_HOST)};
    if (program.hostfile == nullptr && program.hosts == nullptr && !orte_managed_allocation &&
        orte_default_hostfile_given)
      program.hostfile = orte_default_hostfile;
    programs.push_back(program);
  }
  return programs;
}

void add_rank(orte_job_t& launch, orte_node_t* node, int program) {
  if (!ORTE_FLAG_TEST(node, ORTE_NODE_FLAG_MAPPED)) {
    ORTE_FLAG_SET(node, ORTE_NODE_FLAG_MAPPED);
    OBJ_RETAIN(node);
    opal_pointer_array_add(launch.map->nodes, node);
    ++launch.map->num_nodes;
  }
  auto* app = static_cast<orte_app_context_t*>(opal_pointer_array_get_item(launch.apps, program));
  orte_proc_t* proc = orte_rmaps_base_setup_proc(&launch, node, app->idx);
  if (proc == nullptr) throw std::bad_alloc();
  proc->name.vpid = launch.num_procs++;
  if (app->num_procs == 0) app->first_rank = proc->name.vpid;
  proc->app_rank = app->num_procs++;
  opal_pointer_array_set_item(launch.procs, static_cast<int>(proc->name.vpid), proc);
  if (node->topology != nullptr) {
    orte_set_attribute(&proc->attributes, ORTE_PROC_HWLOC_LOCALE, ORTE_ATTR_LOCAL,
                       hwloc_get_root_obj(node->topology->topo), OPAL_PTR);
  }
  if (node->slots_inuse > node->slots) {
    ORTE_FLAG_SET(node, ORTE_NODE_FLAG_OVERSUBSCRIBED);
    ORTE_FLAG_SET(&launch, ORTE_JOB_FLAG_OVERSUBSCRIBED);
  }
}

bool place(orte_job_t& launch) {
  std::list<std::string> texts;
  const auto nodes = usable_nodes(launch);
  const auto programs = programs_of(launch, texts);
  const mpirun_launch request{
      .keeps_domains = orte_keep_fqdn_hostnames,
      .in_job = orte_managed_allocation,
      .oversubscribe = (launch.map->mapping & ORTE_MAPPING_NO_OVERSUBSCRIBE) == 0,
      .policy = texts.emplace_back(*policy_of(*launch.map)).c_str(),
      .nodes = nodes.data(),
      .node_count = nodes.size(),
      .programs = programs.data(),
      .program_count = programs.size(),
      .is_local = orte_ifislocal};
  std::size_t count = 0;
  const std::unique_ptr<mpirun_rank, Destroy<std::free>> ranks(mpirun_place(&request, &count));
  if (!ranks) return false;

  for (orte_node_t* node : items_of<orte_node_t>(orte_node_pool))
    ORTE_FLAG_UNSET(node, ORTE_NODE_FLAG_MAPPED);
  for (orte_app_context_t* app : items_of<orte_app_context_t>(launch.apps)) app->num_procs = 0;
  launch.num_procs = 0;
  for (const mpirun_rank& rank : std::span(ranks.get(), count))
    add_rank(launch, static_cast<orte_node_t*>(rank.node), rank.program);
  // Or else each daemon would number the ranks again, in Open MPI's order.
  orte_set_attribute(&launch.attributes, ORTE_JOB_FULLY_DESCRIBED, ORTE_ATTR_GLOBAL, nullptr,
                     OPAL_BOOL);
  return true;
}

int map_job(orte_job_t* launch) {
  return mpirun::guarded<int>(ORTE_ERR_SILENT, [&]() -> int {
    orte_job_map_t& wanted = *launch->map;
    const auto request = ORTE_FLAG_TEST(launch, ORTE_JOB_FLAG_RESTART)
                             ? "the restart of a rank"
                             : unsupported_request(wanted);
    if (request) {
      if (opal_list_get_size(&orte_rmaps_base.selected_modules) > 1)
        return ORTE_ERR_TAKE_NEXT_OPTION;
      throw std::runtime_error("this mapper does not implement " + *request +
                               "; let Open MPI's own take it, with --mca rmaps "
                               "roster,round_robin,ppr,rank_file,mindist");
    }
    if (!place(*launch)) return ORTE_ERR_SILENT;
    // The binder would take a default policy by core to mean that ranks have their cores already.
    if (policy_of(wanted) == "slot") ORTE_SET_MAPPING_POLICY(wanted.mapping, ORTE_MAPPING_BYSLOT);
    std::free(std::exchange(wanted.last_mapper, strdup("roster")));
    return bind_on_every_node(*launch);
  });
}

// Asked under --do-not-launch; add_rank() has done it.
int assign_locations(orte_job_t* launch) {
  const char* mapper = launch->map->last_mapper;
  if (mapper != nullptr && std::strcmp(mapper, "roster") == 0) return ORTE_SUCCESS;
  return ORTE_ERR_TAKE_NEXT_OPTION;
}

int query(mca_base_module_t** module, int* priority) {
  static orte_rmaps_base_module_t mapper{map_job, assign_locations};
  *module = nullptr;
  if (!mpirun_names_roster(orte_rmaps_base_framework.framework_selection))
    return ORTE_ERR_NOT_AVAILABLE;
  *module = reinterpret_cast<mca_base_module_t*>(&mapper);
  *priority = MPIRUN_MAPPER_PRIORITY;
  return ORTE_SUCCESS;
}

}  // namespace
}  // namespace roster::openmpi

extern "C" {
// NOLINTNEXTLINE(cppcoreguidelines-avoid-non-const-global-variables): as Open MPI declares it
__attribute__((visibility("default"))) orte_rmaps_base_component_t mca_rmaps_roster_component = {
    .base_version = {ORTE_RMAPS_BASE_VERSION_2_0_0, .mca_component_name = "roster",
                     MCA_BASE_MAKE_VERSION(component, ORTE_MAJOR_VERSION, ORTE_MINOR_VERSION,
                                           ORTE_RELEASE_VERSION),
                     .mca_query_component = roster::openmpi::query},
    .base_data = {MCA_BASE_METADATA_PARAM_CHECKPOINT}};
}
