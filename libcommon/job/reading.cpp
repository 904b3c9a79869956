#include "job/reading.hpp"

#include <algorithm>
#include <cerrno>
#include <list>
#include <set>

#include "hostlist/name.hpp"
#include "text/limits.hpp"
#include "world/client.hpp"

namespace roster {
namespace {

// The most that the record can hold for a node.
constexpr std::int64_t most_bytes = std::int64_t{1} << 60;

std::int64_t bounded(std::int64_t value, std::int64_t least, std::int64_t most = max_ranks) {
  if (value < least || value > most)
    fail("the count ", value, " is not between ", least, " and the limit of ", most);
  return value;
}

// What each callback does, in C++. `callback` below makes C functions of them.
class Session {
 public:
  Session(const Surroundings& surroundings, int role, Extent extent)
      : around_(surroundings), role_(role), extent_(extent) {}
  Session(const Surroundings& surroundings, const Inquiry& inquiry, const Reading& first)
      : around_(surroundings), role_(ROSTER_ROLE_INQUIRY), inquiry_(&inquiry) {
    if (inquiry.wanted != ROSTER_FACT_NODES) settled_nodes_ = &first.nodes;
  }

  Session(const Surroundings& surroundings, const Inquiry& inquiry, const StartRequest& request)
      : around_(surroundings),
        role_(ROSTER_ROLE_START),
        inquiry_(&inquiry),
        start_(&request),
        live_(&request.live) {}

  const roster_launch* launch() const { return start_ != nullptr ? &start_->launch : nullptr; }
  int wanted() const { return inquiry_ != nullptr ? inquiry_->wanted : 0; }
  std::int64_t node_count() const { return std::ssize(nodes()); }
  int extent() const { return static_cast<int>(extent_); }

  const char* variable(const char* name) {
    const char* value = around_.environment[name];
    if (value != nullptr && role_ == ROSTER_ROLE_TASK) reading_.variables_read.emplace_back(name);
    return value;
  }
  const char* raw_variable(const char* name) const { return world().variable(name); }
  const char* hostname() const { return around_.hostname.c_str(); }
  std::int64_t core_count() const { return world().cpu_limits().usable(); }
  std::int64_t cpu_quota() const { return world().cpu_limits().quota.value_or(0); }

  const char* parameter(const char* key) {
    const Assignment* given = around_.parameters.assignment(key);
    if (given != nullptr && given->from_flag) flag_values_.insert(given->value);
    if (given != nullptr) reading_.parameters_read += cat(key, '=', given->value, ' ');
    return around_.parameters.text(key);
  }

  int open_file(const char* path, void** file) {
    // A plugin that does not know of glances is stopped here, or at its first node.
    if (extent_ == Extent::glance && reading_.text(ROSTER_FACT_JOB_ID)) return -ECANCELED;
    const NamedBy by = flag_values_.contains(path) ? NamedBy::caller : NamedBy::environment;
    *file = files_.emplace_back(world().open(path, by)).get();
    return 0;
  }
  int keep_only(const char* path, const char* text) const {
    world().keep_only(path != nullptr ? path : latest_question_, text);
    return 0;
  }

  int ask(const char* const* words, unsigned flags, const char** reply, std::size_t* size) {
    if (inquiry_ == nullptr || !inquiry_->may_ask(flags)) return -ENOENT;
    constexpr std::int64_t a_day = 86400;
    Question question{
        .seconds =
            within("parameter ask_timeout",
                   [&] { return parse_integer(around_.parameters.text("ask_timeout"), 1, a_day); }),
        .calls_server = (flags & ROSTER_ASK_LOCALLY) == 0};
    for (; *words != nullptr && **words == '-'; ++words) question.unset.emplace_back(*words + 1);
    for (; *words != nullptr; ++words) question.words.emplace_back(*words);
    auto answer = (live_ != nullptr ? *live_ : world()).ask(question);
    if (!answer) return -ENOENT;
    if (answer->failure) fail(*answer->failure);
    latest_question_ = question.line();
    *reply = replies_.emplace_back(std::move(answer->text)).c_str();
    *size = replies_.back().size();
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
    if (extent_ == Extent::glance) return -ECANCELED;
    if (settled_nodes_ != nullptr) fail("an inquiry may add nodes only if they are wanted");
    return reading_.nodes.add({name, length}, slots);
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
    if (fact == ROSTER_NODE_FACT_MEMORY) {
      reading_.memory.resize(std::max<std::size_t>(reading_.memory.size(), known(node) + 1), -1);
      reading_.memory[node] = std::min(bounded(value, 0, INT64_MAX), most_bytes);
    }
    return 0;
  }

  int set_number(int fact, std::int64_t value) {
    check_fact(fact, value);
    reading_.facts[fact].number = value;
    return 0;
  }

  int set_text(int fact, const char* value) {
    const bool is_listed = fact == ROSTER_FACT_LAUNCH_NODE ||
                           (fact == ROSTER_FACT_MAIN_HOST && role_ == ROSTER_ROLE_ALLOCATION);
    if (is_listed) check_name(value);
    if (fact < ROSTER_TEXT_FACT(0)) reading_.facts[ROSTER_TEXT_FACT(fact)].text = value;
    return 0;
  }

  int annotate(int fact, int kind, const char* text) {
    Reported& told = reading_.facts[fact];
    if (kind == ROSTER_NOTE_SOURCE) told.source = text;
    if (kind == ROSTER_NOTE_WARNING) told.warnings.emplace_back(text);
    if (kind == ROSTER_NOTE_ERROR) told.error = text;
    if (kind == ROSTER_NOTE_ASKABLE) told.askable = inquiry_ == nullptr;
    return 0;
  }

  const char* find_program(const char* name) {
    Text path = live_ != nullptr ? roster::find_program(name, live_->entries()) : std::nullopt;
    return path ? replies_.emplace_back(std::move(*path)).c_str() : nullptr;
  }
  int add_word(const char* word) {
    reading_.words.push_back(text_or_nothing(word));
    return 0;
  }
  int set_variable(const char* name, const char* value) {
    if (!is_identifier(name)) fail(excerpt(name), " is no variable's name");
    reading_.variables.push_back({name, text_or_nothing(value)});
    return 0;
  }

  const char* add_file(const char* text, std::int64_t repeats) {
    if (start_ == nullptr) fail("only a start has files");
    reading_.files.push_back(
        {cat(start_->file_prefix, '.', reading_.files.size()), text, bounded(repeats, 1)});
    return replies_.emplace_back(reading_.files.back().path).c_str();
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
    if (!turns_.empty()) reading_.nodes.turns = std::move(turns_);
    if (reading_.outcome == ROSTER_READ) check_task(reading_);
    if (reading_.outcome == ROSTER_BROKEN) reading_.nodes = {};
    return std::move(reading_);
  }

 private:
  World& world() const { return around_.environment.world(); }
  const NodeTable& nodes() const {
    return settled_nodes_ != nullptr ? *settled_nodes_ : reading_.nodes;
  }

  std::uint32_t known(std::int64_t node) {
    if (node < 0 || node >= std::ssize(nodes())) fail("there is no node ", node);
    return node;
  }

  Column* column_for(int fact) {
    switch (fact) {
      case ROSTER_NODE_FACT_CORES: return &reading_.cores;
      case ROSTER_NODE_FACT_GPUS: return &reading_.gpus;
      case ROSTER_NODE_FACT_TASK_CORES: return &reading_.task_cores;
      case ROSTER_NODE_FACT_MAX_SLOTS: return &reading_.nodes.max_slots;
      default: return nullptr;
    }
  }

  const Surroundings& around_;
  int role_;
  Extent extent_ = Extent::usual;
  const Inquiry* inquiry_ = nullptr;
  const StartRequest* start_ = nullptr;
  LiveWorld* live_ = nullptr;
  const NodeTable* settled_nodes_ = nullptr;
  std::string latest_question_;
  std::list<std::string> replies_;
  Reading reading_;
  Turns turns_;
  std::set<std::string> flag_values_;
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

Reading run(const roster_reader& reader, Session session, bool asked_by_name) {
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
      .annotate = callback<&Session::annotate>,
      .keep_only = callback<&Session::keep_only>,
      .ask = callback<&Session::ask>,
      .wanted = session.wanted(),
      .launch = session.launch(),
      .find_program = callback<&Session::find_program>,
      .add_word = callback<&Session::add_word>,
      .set_variable = callback<&Session::set_variable>,
      .add_file = callback<&Session::add_file>,
      .extent = session.extent(),
      .node_count = session.node_count(),
      .cpu_quota = callback<&Session::cpu_quota>,
  };
  const int outcome = reader.read(&reader, &host);
  return std::move(session).finish(outcome);
}

}  // namespace

const Reported& Reading::operator[](int fact) const {
  static const Reported nothing;
  const auto found = facts.find(fact);
  return found != facts.end() ? found->second : nothing;
}

void check_fact(int fact, std::int64_t value) {
  if ((fact >= ROSTER_FACT_RESTART_COUNT && fact <= ROSTER_FACT_END_TIME) ||
      fact == ROSTER_FACT_TASK_MEMORY) {
    bounded(value, 0, INT64_MAX);
  } else if ((fact > ROSTER_FACT_TRAITS && fact <= ROSTER_FACT_LAUNCH_NODE_RANK) ||
             (fact > ROSTER_FACT_END_TIME && fact <= ROSTER_FACT_THREADS) ||
             fact == ROSTER_FACT_ABORT_DESCRIPTOR) {
    bounded(value, fact == ROSTER_FACT_SIZE || fact == ROSTER_FACT_LOCAL_SIZE ? 1 : 0);
  }
}

void check_task(Reading& reading) {
  const auto check = [&](int index_fact, const char* index_name, int size_fact,
                         const char* size_name) {
    const Count index = reading[index_fact].number;
    const Count size = reading[size_fact].number;
    if (!index || !size || index < size) return;
    reading.outcome = ROSTER_BROKEN;
    reading.explanation =
        cat("the ", index_name, ' ', *index, " is not below the ", size_name, ' ', *size);
  };
  check(ROSTER_FACT_RANK, "rank", ROSTER_FACT_SIZE, "size");
  check(ROSTER_FACT_LOCAL_RANK, "local rank", ROSTER_FACT_LOCAL_SIZE, "local size");
  check(ROSTER_FACT_LOCAL_RANK, "local rank", ROSTER_FACT_SIZE, "size");
}

Reading run_reader(const roster_reader& reader, const Surroundings& surroundings,
                   bool asked_by_name, Extent extent) {
  return run(reader, Session(surroundings, reader.role, extent), asked_by_name);
}

Reading run_starter(const roster_reader& reader, const Surroundings& surroundings,
                    const Inquiry& inquiry, const StartRequest& request, bool asked_by_name) {
  return run(reader, Session(surroundings, inquiry, request), asked_by_name);
}

void run_inquiry(const roster_reader& reader, const Surroundings& surroundings,
                 const Inquiry& inquiry, Reading& reading) {
  Reading learnt = run(reader, Session(surroundings, inquiry, reading), false);
  Reported& wanted = reading.facts[inquiry.wanted];
  if (learnt.outcome == ROSTER_BROKEN) wanted.warnings.push_back(learnt.explanation);
  if (learnt.outcome == ROSTER_READ) {
    for (std::string& warning : learnt.warnings)
      learnt.facts[inquiry.wanted].warnings.push_back(std::move(warning));
    // Room first, so that a failure changes nothing.
    for (const auto& [fact, told] : learnt.facts) reading.facts[fact];
    for (auto& [fact, told] : learnt.facts) reading.facts[fact] = std::move(told);
    if (!learnt.nodes.empty()) reading.nodes = std::move(learnt.nodes);
    if (!learnt.memory.empty()) reading.memory = std::move(learnt.memory);
    for (const auto column : {&Reading::cores, &Reading::gpus, &Reading::task_cores}) {
      if (!(learnt.*column).empty()) reading.*column = std::move(learnt.*column);
    }
  }
  wanted.askable = false;
}

}  // namespace roster
