#include "job/reading.hpp"

#include <algorithm>
#include <cerrno>
#include <list>

#include "hostlist/name.hpp"
#include "text/limits.hpp"

namespace roster {
namespace {

// What each callback does, in C++. `callback` below makes C functions of them.
class Session {
 public:
  Session(const Surroundings& surroundings, int role) : around_(surroundings), role_(role) {}

  const char* variable(const char* name) const { return around_.world.variable(name); }
  const char* raw_variable(const char* name) const { return around_.world.raw_variable(name); }
  const char* parameter(const char* key) const { return around_.parameters.text(key); }
  const char* hostname() const { return around_.hostname.c_str(); }
  std::int64_t core_count() const { return around_.world.cpus().usable(); }

  int open_file(const char* path, void** file) {
    *file = files_.emplace_back(around_.world.open(path)).get();
    return 0;
  }
  // NOLINTNEXTLINE(readability-convert-member-functions-to-static): every callback is a member
  int read_file(void* file, char* buffer, std::size_t capacity, std::size_t* got) {
    *got = static_cast<Source*>(file)->read(buffer, capacity);
    return 0;
  }
  void close_file(void* file) {
    files_.remove_if([&](const auto& open) { return open.get() == file; });
  }

  std::int64_t add_node(const char* name, std::size_t length, std::int64_t slots) {
    return nodes().add({name, length}, slots);
  }
  std::int64_t find_node(const char* name, std::size_t length) {
    const Position node = matcher_.find(nodes().names(), {name, length});
    return node ? std::int64_t{*node} : -1;
  }
  int add_turn(std::int64_t node, std::int64_t slots) {
    turns_.add(known(node), bounded(slots, 1));
    return 0;
  }

  int set_node_number(std::int64_t node, int fact, std::int64_t value) {
    if (Column* column = column_for(fact)) column->set(known(node), value);
    return 0;
  }

  int set_number(int fact, std::int64_t value) {
    if (fact == ROSTER_FACT_TRAITS) {
      reading_.allocation.no_scheduler = (value & ROSTER_TRAIT_NO_SCHEDULER) != 0;
      reading_.allocation.declared = (value & ROSTER_TRAIT_DECLARED) != 0;
      reading_.allocation.cores_at_least = (value & ROSTER_TRAIT_CORES_AT_LEAST) != 0;
    } else if (Count* count = number_for(fact)) {
      *count = bounded(value, fact == ROSTER_FACT_SIZE || fact == ROSTER_FACT_LOCAL_SIZE ? 1 : 0);
    }
    return 0;
  }

  int set_text(int fact, const char* value) {
    const bool is_listed = fact == ROSTER_FACT_LAUNCH_NODE ||
                           (fact == ROSTER_FACT_MAIN_HOST && role_ == ROSTER_ROLE_ALLOCATION);
    if (is_listed) check_name(value);
    if (Text* text = text_for(fact)) *text = value;
    return 0;
  }

  int warn(const char* message) {
    reading_.warnings.emplace_back(message);
    return 0;
  }
  void explain(const char* message) { reading_.explanation = message; }
  const char* last_error() const {
    return out_of_memory_ ? ROSTER_OUT_OF_MEMORY : last_error_.c_str();
  }

  // Called in a catch block. Returns the negative number that tells the plugin.
  int note_failure() noexcept {
    try {
      try {
        throw;
      } catch (const FileError& error) {
        last_error_ = error.what();
        return -error.code();
      } catch (const Error& error) {
        last_error_ = error.what();
        return -EINVAL;
      }
    } catch (...) {
      out_of_memory_ = true;
      return -ENOMEM;
    }
  }

  Reading finish(int outcome) && {
    // The plugin may have taken a failed look-up for an unset variable.
    if (out_of_memory_ || reading_.explanation == ROSTER_OUT_OF_MEMORY) throw std::bad_alloc();
    reading_.outcome =
        outcome == ROSTER_READ || outcome == ROSTER_NOT_MINE ? outcome : ROSTER_BROKEN;
    if (outcome != ROSTER_READ && reading_.explanation.empty()) {
      reading_.explanation = last_error_.empty() ? "the plugin gave no reason" : last_error_;
    }
    if (!turns_.empty()) nodes().turns = std::move(turns_);
    reading_.allocation.array_index = array_index_.value_or(0);
    for (std::size_t node = 0; cores_per_slot_ && node < nodes().size(); ++node) {
      if (nodes().cores[node]) continue;
      nodes().cores.set(node, std::min(nodes().slots(node) * *cores_per_slot_, max_ranks));
    }
    return std::move(reading_);
  }

 private:
  NodeTable& nodes() { return reading_.allocation.nodes; }

  std::uint32_t known(std::int64_t node) {
    if (node < 0 || node >= std::ssize(nodes())) fail("there is no node ", node);
    return node;
  }

  static std::int64_t bounded(std::int64_t value, std::int64_t least) {
    if (value < least || value > max_ranks) {
      fail("the count ", value, " is not between ", least, " and the limit of ", max_ranks);
    }
    return value;
  }

  Column* column_for(int fact) {
    switch (fact) {
      case ROSTER_NODE_FACT_CORES: return &nodes().cores;
      case ROSTER_NODE_FACT_GPUS: return &nodes().gpus;
      case ROSTER_NODE_FACT_TASK_CORES: return &nodes().task_cores;
      case ROSTER_NODE_FACT_MAX_SLOTS: return &nodes().max_slots;
      default: return nullptr;
    }
  }

  Count* number_for(int fact) {
    Allocation& allocation = reading_.allocation;
    Task& task = reading_.task;
    switch (fact) {
      case ROSTER_FACT_ARRAY_INDEX: return &array_index_;
      case ROSTER_FACT_MAIN_PORT:
        return role_ == ROSTER_ROLE_TASK ? &task.main_port : &allocation.main_port;
      case ROSTER_FACT_CORES_PER_SLOT: return &cores_per_slot_;
      case ROSTER_FACT_CORES_HERE: return &reading_.here.cores;
      case ROSTER_FACT_GPUS_HERE: return &reading_.here.gpus;
      case ROSTER_FACT_TASK_CORES: return &allocation.task_cores;
      case ROSTER_FACT_ENCLOSING_NODES: return &allocation.enclosing_nodes;
      case ROSTER_FACT_RANK: return &task.rank;
      case ROSTER_FACT_SIZE: return &task.size;
      case ROSTER_FACT_LOCAL_RANK: return &task.local_rank;
      case ROSTER_FACT_LOCAL_SIZE: return &task.local_size;
      case ROSTER_FACT_LAUNCH_NODE_RANK: return &task.node_rank;
      default: return nullptr;
    }
  }

  Text* text_for(int fact) {
    Allocation& allocation = reading_.allocation;
    switch (fact) {
      case ROSTER_FACT_JOB_ID: return &allocation.job_id;
      case ROSTER_FACT_LAUNCH_NODE: return &allocation.launch_node;
      case ROSTER_FACT_THIS_NODE: return &reading_.here.node;
      case ROSTER_FACT_THIS_NODE_GUESS: return &reading_.here.node_guess;
      case ROSTER_FACT_MAIN_HOST:
        return role_ == ROSTER_ROLE_TASK ? &reading_.task.main_host : &allocation.main_host;
      default: return nullptr;
    }
  }

  const Surroundings& around_;
  int role_;
  Reading reading_;
  Turns turns_;
  Count array_index_;
  Count cores_per_slot_;
  HostMatcher matcher_;
  std::list<std::unique_ptr<Source>> files_;
  std::string last_error_;
  bool out_of_memory_ = false;
};

// The one place where the host's exceptions stop on their way into a plugin.
template <auto method, typename Result, typename... Arguments>
Result callback(void* context, Arguments... arguments) noexcept {
  Session& session = *static_cast<Session*>(context);
  try {
    return (session.*method)(arguments...);
  } catch (...) {
    [[maybe_unused]] const int code = session.note_failure();
    if constexpr (std::is_integral_v<Result>) {
      return code;
    } else {
      return Result();
    }
  }
}

}  // namespace

Reading run_reader(const roster_reader& reader, const Surroundings& surroundings,
                   bool asked_by_name) {
  Session session(surroundings, reader.role);
  const roster_host host{
      .abi_major = ROSTER_PLUGIN_ABI_MAJOR,
      .size = sizeof(roster_host),
      .context = &session,
      .asked_by_name = asked_by_name ? 1 : 0,
      .variable = callback<&Session::variable>,
      .raw_variable = callback<&Session::raw_variable>,
      .parameter = callback<&Session::parameter>,
      .hostname = callback<&Session::hostname>,
      .core_count = callback<&Session::core_count>,
      .open_file = callback<&Session::open_file>,
      .read_file = callback<&Session::read_file>,
      .close_file = callback<&Session::close_file>,
      .add_node = callback<&Session::add_node>,
      .find_node = callback<&Session::find_node>,
      .add_turn = callback<&Session::add_turn>,
      .set_node_number = callback<&Session::set_node_number>,
      .set_number = callback<&Session::set_number>,
      .set_text = callback<&Session::set_text>,
      .warn = callback<&Session::warn>,
      .explain = callback<&Session::explain>,
      .last_error = callback<&Session::last_error>,
  };
  const int outcome = reader.read(&reader, &host);
  return std::move(session).finish(outcome);
}

}  // namespace roster
