#include <pmix.h>
#include <roster/pmix.h>

#include <algorithm>
#include <cstdint>
#include <new>
#include <string>
#include <vector>

namespace {

struct Failure {
  pmix_status_t status;
};

void check(pmix_status_t status) {
  if (status != PMIX_SUCCESS) throw Failure{status};
}

void check(roster_status status) {
  if (status == ROSTER_OK) return;
  throw Failure{status == ROSTER_ERROR_MEMORY ? PMIX_ERR_NOMEM : PMIX_ERR_BAD_PARAM};
}

class InfoList {
 public:
  InfoList() {
    PMIX_INFO_LIST_START(list_);
    if (list_ == nullptr) throw std::bad_alloc();
  }
  InfoList(const InfoList&) = delete;
  InfoList& operator=(const InfoList&) = delete;
  ~InfoList() { PMIX_INFO_LIST_RELEASE(list_); }

  void add_text(const char* key, const std::string& text) { add(key, text.c_str(), PMIX_STRING); }
  void add_rank(const char* key, pmix_rank_t rank) { add(key, &rank, PMIX_PROC_RANK); }
  void add_number(const char* key, std::uint32_t number) { add(key, &number, PMIX_UINT32); }
  void add_short(const char* key, std::uint16_t number) { add(key, &number, PMIX_UINT16); }

  void add_list(const char* key, const InfoList& inner) {
    pmix_data_array_t array = inner.to_array();
    pmix_status_t status = PMIX_SUCCESS;
    PMIX_INFO_LIST_ADD(status, list_, key, &array, PMIX_DATA_ARRAY);
    PMIX_DATA_ARRAY_DESTRUCT(&array);
    check(status);
  }

  pmix_data_array_t to_array() const {
    pmix_data_array_t array{};
    pmix_status_t status = PMIX_SUCCESS;
    PMIX_INFO_LIST_CONVERT(status, list_, &array);
    check(status);
    return array;
  }

 private:
  void add(const char* key, const void* value, pmix_data_type_t type) {
    pmix_status_t status = PMIX_SUCCESS;
    PMIX_INFO_LIST_ADD(status, list_, key, value, type);
    check(status);
  }

  void* list_ = nullptr;
};

struct Node {
  std::string name;
  std::vector<roster_rank> ranks;
  std::string peers;  // as "0,4,5"
};

struct Context {
  std::int64_t first_rank = INT64_MAX;
  std::int64_t size = 0;
};

struct Job {
  std::int64_t size = 0;
  std::int64_t slots = 0;
  std::vector<Node> nodes;  // PMIx's process map cannot spell a node with no rank
  std::vector<Context> contexts;
};

std::vector<roster_rank> ranks_on(const roster_map* map, std::int64_t node) {
  std::int64_t count = 0;
  check(roster_map_ranks_on(map, node, nullptr, 0, &count));
  if (count > UINT16_MAX) throw Failure{PMIX_ERR_BAD_PARAM};
  std::vector<roster_rank> ranks(count);
  check(roster_map_ranks_on(map, node, ranks.data(), count, &count));
  return ranks;
}

Job unfold(const roster_map* map) {
  Job job{.size = roster_map_number(map, ROSTER_MAP_RANKS)};
  job.contexts.resize(roster_map_number(map, ROSTER_MAP_CONTEXTS));
  for (std::int64_t index = 0; index < roster_map_number(map, ROSTER_MAP_NODES); ++index) {
    roster_map_node listed{};
    check(roster_map_get_node(map, index, &listed));
    job.slots += listed.slots;
    Node node{.name = listed.name, .ranks = ranks_on(map, index)};
    for (const roster_rank& rank : node.ranks) {
      if (rank.node_rank >= UINT16_MAX) throw Failure{PMIX_ERR_BAD_PARAM};
      node.peers.append(node.peers.empty() ? "" : ",").append(std::to_string(rank.rank));
      Context& context = job.contexts.at(rank.context);
      context.first_rank = std::min(context.first_rank, rank.rank);
      ++context.size;
    }
    if (!node.ranks.empty()) job.nodes.push_back(std::move(node));
  }
  if (job.nodes.empty()) throw Failure{PMIX_ERR_BAD_PARAM};
  return job;
}

// PMIx_generate_regex() of PMIx 4.2 sorts "a1,login,a2" into "a1,a2,login", which gives ranks the
// wrong hosts. The raw form is the one that keeps every list as it is.
std::string raw_map(const Job& job, std::string Node::* field, char separator) {
  std::string text = "raw:";
  for (const Node& node : job.nodes) text.append(node.*field).push_back(separator);
  text.pop_back();
  return text;
}

void add_job(InfoList& data, const Job& job) {
  const std::int64_t universe = std::clamp<std::int64_t>(job.slots, job.size, UINT32_MAX);
  data.add_number(PMIX_JOB_SIZE, job.size);
  data.add_number(PMIX_UNIV_SIZE, universe);
  data.add_number(PMIX_MAX_PROCS, universe);
  data.add_number(PMIX_NUM_NODES, job.nodes.size());
  data.add_number(PMIX_JOB_NUM_APPS, job.contexts.size());
  data.add_text(PMIX_NODE_MAP, raw_map(job, &Node::name, ','));
  data.add_text(PMIX_PROC_MAP, raw_map(job, &Node::peers, ';'));
}

void add_context(InfoList& data, const Context& context, std::size_t number) {
  InfoList list;
  list.add_number(PMIX_APPNUM, number);
  list.add_number(PMIX_APP_SIZE, context.size);
  if (context.size > 0) list.add_rank(PMIX_APPLDR, context.first_rank);
  data.add_list(PMIX_APP_INFO_ARRAY, list);
}

void add_node(InfoList& data, const Node& node, std::size_t id) {
  InfoList list;
  list.add_text(PMIX_HOSTNAME, node.name);
  list.add_number(PMIX_NODEID, id);
  list.add_text(PMIX_LOCAL_PEERS, node.peers);
  list.add_number(PMIX_LOCAL_SIZE, node.ranks.size());
  list.add_rank(PMIX_LOCALLDR, node.ranks.front().rank);
  list.add_number(PMIX_NODE_SIZE, node.ranks.back().node_rank + 1);
  data.add_list(PMIX_NODE_INFO_ARRAY, list);
}

void add_ranks(InfoList& data, const Job& job, std::size_t node_id) {
  const Node& node = job.nodes[node_id];
  for (const roster_rank& rank : node.ranks) {
    InfoList list;
    list.add_rank(PMIX_RANK, rank.rank);  // PMIx wants this first
    list.add_number(PMIX_APPNUM, rank.context);
    list.add_rank(PMIX_APP_RANK, rank.rank - job.contexts[rank.context].first_rank);
    list.add_short(PMIX_LOCAL_RANK, rank.local_rank);
    list.add_short(PMIX_NODE_RANK, rank.node_rank);
    list.add_number(PMIX_NODEID, node_id);
    list.add_text(PMIX_HOSTNAME, node.name);
    data.add_list(PMIX_PROC_DATA, list);
  }
}

pmix_data_array_t describe(const Job& job) {
  InfoList data;
  add_job(data, job);
  for (std::size_t i = 0; i < job.contexts.size(); ++i) add_context(data, job.contexts[i], i);
  for (std::size_t i = 0; i < job.nodes.size(); ++i) add_node(data, job.nodes[i], i);
  for (std::size_t i = 0; i < job.nodes.size(); ++i) add_ranks(data, job, i);
  return data.to_array();
}

}  // namespace

pmix_status_t roster_pmix_job_data(const roster_map* map, pmix_info_t** info, size_t* count) {
  if (map == nullptr || info == nullptr || count == nullptr) return PMIX_ERR_BAD_PARAM;
  try {
    const pmix_data_array_t array = describe(unfold(map));
    *info = static_cast<pmix_info_t*>(array.array);
    *count = array.size;
    return PMIX_SUCCESS;
  } catch (const Failure& failure) {
    return failure.status;
  } catch (const std::bad_alloc&) {
    return PMIX_ERR_NOMEM;
  } catch (...) {
    return PMIX_ERROR;
  }
}
