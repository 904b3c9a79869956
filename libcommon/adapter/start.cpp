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
  return std::is_sorted(launch_->turn_nodes, launch_->turn_nodes + launch_->turn_count);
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
  if (host_.raw_variable(name).exists())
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

}  // namespace roster::plugin
