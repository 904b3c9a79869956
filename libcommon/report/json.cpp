#include "report/json.hpp"

#include <nlohmann/json.hpp>

namespace roster {

std::string json_string(std::string_view text) {
  const auto is_plain = [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; };
  // A model can hold millions of host names.
  if (std::all_of(text.begin(), text.end(), is_plain)) return '"' + std::string(text) + '"';
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

std::string json_value(const Text& text) { return text ? json_string(*text) : "null"; }
std::string json_value(Count number) { return number ? std::to_string(*number) : "null"; }

}  // namespace roster
