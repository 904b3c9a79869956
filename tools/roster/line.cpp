#include "line.hpp"

#include "process/system.hpp"

namespace roster::command {

Words Line::words() const {
  Words words;
  for (const char* const* word = roster_line_words(get()); *word != nullptr; ++word)
    words.emplace_back(*word);
  return words;
}

Text Line::setting(const char* key) const {
  const char* value = roster_line_setting(get(), key);
  return value != nullptr ? Text(value) : std::nullopt;
}

void Line::set_variables() const {
  apply_variables(
      [&](auto visitor, void* data) { return roster_line_variables(get(), visitor, data); });
}

// The API turns the visitor's std::bad_alloc into a status.
void apply_variables(const std::function<roster_status(roster_variable_visitor, void*)>& visit) {
  check(
      visit([](void* /*data*/, const char* name, const char* value) { set_variable(name, value); },
            nullptr));
}

}  // namespace roster::command
