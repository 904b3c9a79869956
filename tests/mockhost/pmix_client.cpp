// A PMIx client that knows nothing of roster. It prints what its server says, as a line of JSON.
#include <pmix.h>

#include <array>
#include <cstdio>
#include <span>
#include <string>

namespace {

std::string to_json(const pmix_value_t& value) {
  switch (value.type) {
    case PMIX_STRING: return std::string("\"") + value.data.string + '"';
    case PMIX_BOOL: return value.data.flag ? "true" : "false";
    case PMIX_UINT16: return std::to_string(value.data.uint16);
    case PMIX_UINT32: return std::to_string(value.data.uint32);
    case PMIX_PROC_RANK: return std::to_string(value.data.rank);
    default: return "null";
  }
}

std::string get(pmix_proc_t about, pmix_rank_t rank, const char* key,
                std::span<const pmix_info_t> qualifiers = {}) {
  about.rank = rank;
  pmix_value_t* value = nullptr;
  if (PMIx_Get(&about, key, qualifiers.data(), qualifiers.size(), &value) != PMIX_SUCCESS)
    return "null";
  std::string text = to_json(*value);
  PMIX_VALUE_RELEASE(value);
  return text;
}

// Asks about the node that `rank` runs on, by its name.
std::string get_of_node(const pmix_proc_t& self, pmix_rank_t rank, const char* key) {
  const std::string quoted = get(self, rank, PMIX_HOSTNAME);
  if (quoted == "null") return "null";
  const std::string name = quoted.substr(1, quoted.size() - 2);
  std::array<pmix_info_t, 2> node{};
  PMIX_INFO_LOAD(&node.front(), PMIX_NODE_INFO, nullptr, PMIX_BOOL);
  PMIX_INFO_LOAD(&node.back(), PMIX_HOSTNAME, name.c_str(), PMIX_STRING);
  std::string text = get(self, PMIX_RANK_WILDCARD, key, node);
  PMIX_INFO_DESTRUCT(&node.back());
  return text;
}

// Unless it is told which, PMIx 5 answers for the first context.
std::string get_of_context(const pmix_proc_t& self, const char* key) {
  const uint32_t number = std::stoul(get(self, self.rank, PMIX_APPNUM));
  std::array<pmix_info_t, 2> context{};
  PMIX_INFO_LOAD(&context.front(), PMIX_APP_INFO, nullptr, PMIX_BOOL);
  PMIX_INFO_LOAD(&context.back(), PMIX_APPNUM, &number, PMIX_UINT32);
  return get(self, PMIX_RANK_WILDCARD, key, context);
}

std::string for_every_rank(const pmix_proc_t& self, const auto& ask) {
  const unsigned long size = std::stoul(get(self, PMIX_RANK_WILDCARD, PMIX_JOB_SIZE));
  std::string list = "[";
  for (pmix_rank_t rank = 0; rank < size; ++rank)
    list.append(rank > 0 ? ", " : "").append(ask(rank));
  return list + "]";
}

}  // namespace

int main() {
  pmix_proc_t self{};
  if (const pmix_status_t status = PMIx_Init(&self, nullptr, 0); status != PMIX_SUCCESS) {
    std::fprintf(stderr, "PMIx_Init: %s\n", PMIx_Error_string(status));
    return 1;
  }
  std::string line = "{\"rank\": " + std::to_string(self.rank);
  const auto add = [&](const char* name, const std::string& value) {
    line.append(", \"").append(name).append("\": ").append(value);
  };
  add("size", get(self, PMIX_RANK_WILDCARD, PMIX_JOB_SIZE));
  add("universe", get(self, PMIX_RANK_WILDCARD, PMIX_UNIV_SIZE));
  add("node_count", get(self, PMIX_RANK_WILDCARD, PMIX_NUM_NODES));
  add("context_count", get(self, PMIX_RANK_WILDCARD, PMIX_JOB_NUM_APPS));
  add("context_size", get_of_context(self, PMIX_APP_SIZE));
  add("folder", get_of_context(self, PMIX_WDIR));
  add("peers", get(self, PMIX_RANK_WILDCARD, PMIX_LOCAL_PEERS));
  add("local_size", get(self, PMIX_RANK_WILDCARD, PMIX_LOCAL_SIZE));
  add("context_rank", get(self, self.rank, PMIX_APP_RANK));
  add("context", get(self, self.rank, PMIX_APPNUM));
  add("global_rank", get(self, self.rank, PMIX_GLOBAL_RANK));
  add("aliases", get_of_node(self, self.rank, PMIX_HOSTNAME_ALIASES));
  add("oversubscribed", get_of_node(self, self.rank, PMIX_NODE_OVERSUBSCRIBED));
  add("nodes", get(self, PMIX_RANK_WILDCARD, PMIX_NODE_LIST));
  add("job_id", get(self, PMIX_RANK_WILDCARD, PMIX_JOBID));
  add("hosts", for_every_rank(self, [&](auto rank) { return get(self, rank, PMIX_HOSTNAME); }));
  add("node_id", get(self, self.rank, PMIX_NODEID));
  add("peers_of_each",
      for_every_rank(self, [&](auto rank) { return get_of_node(self, rank, PMIX_LOCAL_PEERS); }));
  add("local_ranks",
      for_every_rank(self, [&](auto rank) { return get(self, rank, PMIX_LOCAL_RANK); }));
  std::printf("%s}\n", line.c_str());
  return PMIx_Finalize(nullptr, 0) == PMIX_SUCCESS ? 0 : 1;
}
