#include "adapter/start.hpp"

#include <algorithm>
#include <numeric>

namespace roster::plugin {

Start::Start(const Host& host) : host_(host), launch_(host.table_.launch) {}

std::int64_t Start::total() const {
  return std::accumulate(tasks().begin(), tasks().end(), std::int64_t{});
}

bool Start::is_even() const {
  return std::count(tasks().begin(), tasks().end(), tasks().front()) == launch_->node_count;
}

bool Start::is_in_node_order() const {
  return launch_->rounds == 1 &&
         std::is_sorted(launch_->turn_nodes, launch_->turn_nodes + launch_->turn_count);
}

Start::Round Start::round() const {
  Round round{.repeats = launch_->rounds};
  std::vector<Turn>& turns = round.turns;
  for (std::int64_t turn = 0; turn < launch_->turn_count; ++turn)
    turns.push_back({launch_->turn_nodes[turn], launch_->turn_tasks[turn]});
  if (turns.size() % nodes() == 0 &&
      std::equal(turns.begin() + launch_->node_count, turns.end(), turns.begin())) {
    round.repeats *= std::ssize(turns) / launch_->node_count;
    turns.resize(nodes());
  }
  return round;
}

List Start::variables() const {
  List names;
  for (const char* const* name = launch_->variables; *name != nullptr; ++name) {
    if (!unset_.contains(*name)) names.emplace_back(*name);
  }
  return names;
}

std::string_view Start::library(std::string_view start) const {
  for (const char* const* each = launch_->libraries; *each != nullptr; ++each) {
    const std::string_view path = *each;
    if (path.substr(path.rfind('/') + 1).starts_with(start)) return path;
  }
  return {};
}

std::string Start::file(const std::string& text, std::int64_t repeats) const {
  const char* path = host_.table_.add_file(host_.table_.context, text.c_str(), repeats);
  if (path == nullptr) host_.check(-1);
  return path;
}

int Start::redirected_by(std::initializer_list<const char*> flags) const {
  for (const std::string_view word : split(host_.parameter("run_flags").text(), blanks)) {
    if (std::ranges::any_of(flags, [&](const char* flag) { return word.starts_with(flag); }))
      return ROSTER_TRAIT_REDIRECTED;
  }
  return 0;
}

std::string_view Start::find(const char* program) const {
  const char* path = host_.table_.find_program(host_.table_.context, program);
  return path != nullptr ? path : "";
}

void Start::add(const List& words) const {
  for (const std::string& word : words)
    host_.check(host_.table_.add_word(host_.table_.context, word.c_str()));
}

void Start::add_command() const {
  host_.check(host_.table_.add_word(host_.table_.context, nullptr));
}

void Start::set(const std::string& name, const std::string& value) const {
  host_.check(host_.table_.set_variable(host_.table_.context, name.c_str(), value.c_str()));
}

void Start::unset(const std::string& name) const {
  if (host_.raw_variable(name).exists() && unset_.insert(name).second)
    host_.check(host_.table_.set_variable(host_.table_.context, name.c_str(), nullptr));
}

Outcome remote_shell(const Host& host, const List& words, const List& then) {
  const Start start(host);
  if (start.find(words.front().c_str()).empty()) return not_on_path(words.front());
  start.add(words);
  start.add({start.names().front()});
  start.add(then);
  start.add_command();
  return done();
}

Outcome not_on_path(std::string_view program) { return not_mine(cat(program, " is not on PATH")); }

}  // namespace roster::plugin
