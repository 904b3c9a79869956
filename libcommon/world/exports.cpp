#include "world/exports.hpp"

#include <zlib.h>

#include <algorithm>

#include "text/strings.hpp"

namespace roster {
namespace {

// The names, and a checksum of each value: one that the user changed afterwards is the user's.
constexpr const char* exported_names = "ROSTER_EXPORTED";
constexpr const char* exported_sums = "ROSTER_EXPORTED_SUMS";
// Put before a name, it keeps the value that was replaced.
constexpr const char* saved_prefix = "ROSTER_SAVED_";

}  // namespace

std::string value_sum(std::string_view value) {
  std::string sum;
  append_number(sum, crc32_z(0, reinterpret_cast<const Bytef*>(value.data()), value.size()), 8, 16);
  return sum;
}

bool is_identifier(std::string_view name) {
  return !name.empty() && !is_digit(name.front()) &&
         std::all_of(name.begin(), name.end(), [](char c) {
           return c == '_' || is_digit(c) || (lower(c) >= 'a' && lower(c) <= 'z');
         });
}

const std::vector<std::string>& Environment::exported() {
  if (exported_) return *exported_;
  std::vector<std::string> ours;
  if (const char* listed = world_.variable(exported_names)) {
    const char* summed = world_.variable(exported_sums);
    const auto names = split(listed, ", ");
    const auto sums = split(summed != nullptr ? summed : "", ",");
    for (std::size_t i = 0; i < names.size(); ++i) {
      // The record comes from the environment, and its names go into shell code.
      const char* value =
          is_identifier(names[i]) ? world_.variable(std::string(names[i])) : nullptr;
      if (value != nullptr && (sums.size() != names.size() || sums[i] == value_sum(value))) {
        ours.emplace_back(names[i]);
      }
    }
  }
  return exported_.emplace(std::move(ours));
}

void Environment::disown(const std::string& name) {
  exported();
  std::erase(*exported_, name);
}

const char* Environment::operator[](const std::string& name) {
  const auto& ours = exported();
  const bool is_ours = std::find(ours.begin(), ours.end(), name) != ours.end();
  return world_.variable(is_ours ? saved_prefix + name : name);
}

void Exports::offer(const std::string& name, const Text& value) {
  const char* own = environment_[name];
  if (own != nullptr && *own != '\0') {
    variables_.push_back({name, own});
  } else if (value) {
    set(name, *value);
  }
}

void Exports::offer(const std::string& name, Count value) {
  offer(name, value ? Text(cat(*value)) : std::nullopt);
}

void Exports::set(const std::string& name, const std::string& value) {
  if (name.size() + 1 + value.size() > max_argument_bytes) return;
  variables_.push_back({name, value});
  names_.push_back(name);
  sums_.push_back(value_sum(value));
}

void Exports::replace(const std::string& name, const std::string& value) {
  if (const char* before = environment_[name]) variables_.push_back({saved_prefix + name, before});
  set(name, value);
}

std::vector<Variable> Exports::finish() && {
  for (const std::string& name : environment_.exported()) {
    const bool renewed =
        std::any_of(variables_.begin(), variables_.end(),
                    [&](const Variable& variable) { return variable.name == name; });
    if (renewed) continue;
    const char* before = environment_[name];
    variables_.push_back({name, text_or_nothing(before)});
    if (before != nullptr) variables_.push_back({saved_prefix + name, std::nullopt});
  }
  variables_.push_back({exported_names, join(names_, ",")});
  variables_.push_back({exported_sums, join(sums_, ",")});
  return std::move(variables_);
}

}  // namespace roster
