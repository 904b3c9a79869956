// The fixed set of facts that have numbers for keys.
#include <array>
#include <memory>

#include "capi/job.hpp"

using namespace roster;
using namespace roster::capi;

namespace {

// In the order of the keys, from 1.
constexpr std::array text_names{"scheduler", "job_id",       "launch_node", "hostname",
                                "launcher",  "main_address", "misplaced"};
constexpr std::array number_names{"num_nodes", "node_rank",      "cores",         "task_cores",
                                  "rank",      "size",           "local_rank",    "local_size",
                                  "main_port", "num_task_nodes", "task_node_rank"};

const char* text_of(roster_job& handle, roster_job_text_key key) {
  if (key < 1 || key > std::ssize(text_names)) return nullptr;
  if (!handle.texts_by_key.contains(key)) {
    const char* text = handle.keep_text(value_of(handle.job, find_fact(text_names[key - 1])));
    handle.texts_by_key.emplace(key, text);
  }
  return handle.texts_by_key.at(key);
}

Count read_number(Job& job, roster_job_number_key key) {
  if (key == ROSTER_IN_JOB) return job.has_trait(ROSTER_TRAIT_NO_SCHEDULER) ? 0 : 1;
  const Count number = value_of(job, find_fact(number_names[key - 1])).number();
  return key == ROSTER_NODE_COUNT ? number.value_or(0) : number;
}

std::int64_t number_of(roster_job& handle, roster_job_number_key key) {
  if (key == ROSTER_WARNING_COUNT) return std::ssize(handle.job.warnings());
  if (key < 1 || key > ROSTER_IN_JOB) return ROSTER_UNKNOWN;
  if (!handle.numbers_by_key.contains(key))
    handle.numbers_by_key.emplace(key, read_number(handle.job, key).value_or(ROSTER_UNKNOWN));
  return handle.numbers_by_key.at(key);
}

// A job that was only opened reads a fact at its first use, and its caller holds the lock.
roster_job& readable(const roster_job* job) { return *const_cast<roster_job*>(job); }

}  // namespace

roster_status roster_job_read(const roster_options* options, roster_job** job) {
  return guarded([&] {
    require(job);
    auto handle = std::make_unique<roster_job>(options != nullptr ? options->job : JobOptions());
    use(handle.get(), [&](Job& /*job*/) {
      for (int key = 1; key <= ROSTER_IN_JOB; ++key)
        number_of(*handle, static_cast<roster_job_number_key>(key));
      for (int key = 1; key <= ROSTER_MISPLACED; ++key)
        text_of(*handle, static_cast<roster_job_text_key>(key));
      return true;
    });
    *job = handle.release();
  });
}

const char* roster_job_text(const roster_job* job, roster_job_text_key key) {
  const char* text = nullptr;
  if (job != nullptr) guarded([&] { text = text_of(readable(job), key); });
  return text;
}

int64_t roster_job_number(const roster_job* job, roster_job_number_key key) {
  std::int64_t number = ROSTER_UNKNOWN;
  if (job != nullptr) guarded([&] { number = number_of(readable(job), key); });
  return number;
}

roster_status roster_job_node(roster_job* job, int64_t index, roster_node* node) {
  return guarded([&] {
    require(job, node);
    const NodeTable& nodes = job->job.readable_nodes();
    if (const Text why = job->job.why_unnamed()) fail(*why);
    check_index(index, std::ssize(nodes), "node");
    const auto count = [&](const char* name) {
      return reader_of(job->job, find_node_fact(name))(index).number().value_or(ROSTER_UNKNOWN);
    };
    roster_node read{.slots = nodes.slots(index), .cores = count("cores"), .gpus = count("gpus")};
    copy_name(nodes.name(index), read.name);
    *node = read;
  });
}
