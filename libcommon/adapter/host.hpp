// The host's C table as a C++ plugin sees it. Every failure is an Error.
#pragma once

#include <roster/plugin.h>

#include <functional>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "text/error.hpp"
#include "text/idset.hpp"
#include "text/lines.hpp"
#include "text/strings.hpp"
#include "text/values.hpp"

namespace roster::plugin {

// A variable or parameter. It keeps its name, so that a fault in its value can be blamed on it.
class Setting {
 public:
  Setting(std::string_view name, const char* value) : name_(name), value_(value) {}

  // Set to more than blanks.
  explicit operator bool() const { return !text().empty(); }
  // Set, even if to nothing.
  bool exists() const { return value_ != nullptr; }

  const std::string& name() const { return name_; }
  std::string_view text() const { return exists() ? trim(value_) : std::string_view(); }

  // Nothing if unset; an Error if it is no number within the bounds.
  std::optional<std::int64_t> number(std::int64_t least = 0, std::int64_t most = max_ranks) const;

  template <typename Parse>
  decltype(auto) parse(const Parse& parse) const {
    return within(name_, [&]() -> decltype(auto) { return parse(text()); });
  }

 private:
  std::string name_;
  const char* value_;
};

// How a reading ended, unless it threw.
struct Outcome {
  std::optional<std::string> why_not_mine;
};
inline Outcome done() { return {}; }
inline Outcome done_if(bool asked) { return asked ? done() : Outcome{"it cannot ask"}; }
inline Outcome not_mine(std::string why) { return {std::move(why)}; }

using LineVisitor = std::function<void(const Line&)>;

// The names of a launcher's variables; null where it has none.
struct TaskVariables {
  const char* rank = nullptr;
  const char* size = nullptr;
  const char* local_rank = nullptr;
  const char* local_size = nullptr;
  const char* host_index = nullptr;  // among the hosts of the launch
};

class Host {
 public:
  explicit Host(const roster_host& table) : table_(table) {}

  Setting variable(const std::string& name) const;
  Setting raw_variable(const std::string& name) const;
  // The first that is set; failing that, the first.
  Setting any_variable(std::initializer_list<const char*> names) const;
  Setting parameter(const std::string& key) const;
  bool asked_by_name() const { return table_.asked_by_name != 0; }
  // A reader may return from a glance once it has told which job this is.
  bool is_glance() const { return extent() == ROSTER_EXTENT_GLANCE; }
  bool wants_whole_job() const { return extent() == ROSTER_EXTENT_WHOLE_JOB; }
  bool wants_scripts() const { return extent() == ROSTER_EXTENT_SCRIPTS; }
  std::string_view hostname() const;
  std::int64_t core_count() const;
  bool has_cpu_quota() const;

  std::unique_ptr<Source> open(std::string_view path) const;
  bool can_open(const Setting& path) const;
  // Reads the file that `path` names; an Error names the setting, the file and the line.
  void read_lines(const Setting& path, const LineVisitor& visit,
                  Comments comments = Comments::strip) const;
  // The same, but returns why the file cannot be opened, where that does not break the job.
  std::optional<std::string> try_read_lines(const Setting& path, const LineVisitor& visit,
                                            Comments comments = Comments::strip) const;
  // Adds a slot for each line, which must name one host. Returns the lines; refuses none.
  std::int64_t add_node_file(const Setting& path) const;

  std::int64_t add_node(std::string_view name, std::int64_t slots) const;
  std::optional<std::int64_t> find_node(std::string_view name) const;
  void add_turn(std::int64_t node, std::int64_t slots) const;
  void set_node(std::int64_t node, int fact, std::int64_t value) const;
  // These two do nothing with a value that is missing or empty.
  void set(int fact, std::optional<std::int64_t> value) const;
  void set_text(int fact, std::string_view value) const;
  // The count and the ids of each node, in their order.
  void set_gpus_of_nodes(const std::vector<Ids>& nodes, const std::string& source) const;
  void set_gpu_ids(const Ids& ids, const std::string& source) const;

  // These name the setting as the fact's source. A number that is malformed breaks that fact alone.
  void tell(int fact, const Setting& setting, std::int64_t least = 0,
            std::int64_t most = max_ranks) const;
  void tell_text(int fact, const Setting& setting) const;
  void cite(int fact, const std::string& source) const;
  // An Error from `read` breaks this fact, and spares the others.
  void apart(int fact, const std::function<void()>& read) const;
  // What a capture is to hold in the place of the file.
  void keep_only(std::string_view path, const std::string& text) const;

  // Says that the reader's inquiry can learn these facts.
  void can_ask_for(std::initializer_list<int> facts) const;
  // These two are for an inquiry. `read` takes the client's reply, and returns the part of it that
  // a capture needs. False where there is no client, or asking is not allowed.
  bool ask(const std::vector<std::string>& words, unsigned flags,
           const std::function<std::string(std::string_view reply)>& read) const;
  // Refuses a reply that is about another job, or that lacks one of this job's nodes.
  static void check_job(std::string_view told, std::string_view id);
  void check_hosts(const List& told) const;
  int wanted() const { return can_ask() ? table_.wanted : 0; }

  // Reports the task, all from one family of variables, if its rank is set.
  Outcome read_task(const TaskVariables& names, bool raw = false) const;

  template <typename... Pieces>
  void warn(const Pieces&... pieces) const {
    check(table_.warn(table_.context, cat(pieces...).c_str()));
  }
  // For those who use this fact.
  template <typename... Pieces>
  void warn_of(int fact, const Pieces&... pieces) const {
    annotate(fact, ROSTER_NOTE_WARNING, cat(pieces...));
  }
  // Warns if `stated` is set and is not `found`, which counts `what`.
  void check_count(const Setting& stated, std::int64_t found, std::string_view what) const;
  // Declines a job whose list is unset: with a warning if its id is there, as in an ssh login.
  Outcome no_job(const Setting& id, std::string_view list) const;

 private:
  friend class Start;

  bool can_ask() const { return ROSTER_HAS(&table_, ask); }
  int extent() const { return ROSTER_HAS(&table_, add_file) ? table_.extent : 0; }
  std::int64_t check(std::int64_t result) const;
  void annotate(int fact, int kind, const std::string& text) const;

  const roster_host& table_;
};

}  // namespace roster::plugin
