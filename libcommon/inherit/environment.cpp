#include "inherit/environment.hpp"

#include <algorithm>
#include <array>

#include "text/strings.hpp"

namespace roster {
namespace {

constexpr std::array container_prefixes{"APPTAINERENV_", "SINGULARITYENV_"};

}  // namespace

bool is_identifier(std::string_view name) {
  return !name.empty() && !is_digit(name.front()) &&
         std::all_of(name.begin(), name.end(), [](char c) {
           return c == '_' || is_digit(c) || (lower(c) >= 'a' && lower(c) <= 'z');
         });
}

void Environment::read() {
  if (record_) return;
  Record found;
  if (const char* text = world_.variable(record_variable); text != nullptr && *text != '\0') {
    try {
      found = read_record(text);
    } catch (const Error& error) {
      damage_ = cat(record_variable, " is damaged: ", error.what(), "; unset it");
    }
  }
  std::erase_if(found.exports, [&](const Export& marked) {
    // The record comes from the environment, and its names go into shell code.
    const char* value = is_identifier(marked.name) ? world_.variable(marked.name) : nullptr;
    return value == nullptr || checksum_of(value) != marked.checksum;
  });
  record_ = std::move(found);
}

const Record& Environment::record() {
  read();
  if (damage_) fail(*damage_);
  return *record_;
}

const std::vector<Export>& Environment::exports() {
  read();
  return record_->exports;
}

const Export* Environment::find_export(std::string_view name) {
  const auto found = std::ranges::find(exports(), name, &Export::name);
  return found != exports().end() ? &*found : nullptr;
}

const char* Environment::operator[](const std::string& name) {
  const char* value = find_export(name) != nullptr ? nullptr : world_.variable(name);
  // Kubernetes and Docker set MASTER_PORT to a URL wherever a service is named master.
  const bool is_link = value != nullptr && name.ends_with("MASTER_PORT") &&
                       std::string_view(value).find("://") != std::string_view::npos;
  return is_link ? nullptr : value;
}

Changes::Changes(Environment& environment, Record start)
    : record(std::move(start)), environment_(environment) {}

const Variable* Changes::latest(std::string_view name) const {
  const auto found = std::find_if(variables_.rbegin(), variables_.rend(),
                                  [&](const Variable& each) { return each.name == name; });
  return found != variables_.rend() ? &*found : nullptr;
}

void Changes::offer(const std::string& name, const Text& value) {
  const char* own = environment_[name];
  if (own != nullptr && *own != '\0') {
    put(name, own);
  } else if (value) {
    set(name, *value);
  }
}

void Changes::offer(const std::string& name, Count value) {
  offer(name, value ? Text(cat(*value)) : std::nullopt);
}

void Changes::set(const std::string& name, const std::string& value, bool outlasts_exec) {
  if (name.size() + 1 + value.size() > max_argument_bytes) return;
  put(name, value);
  record.exports.push_back({name, checksum_of(value), outlasts_exec});
}

void Changes::put(const std::string& name, const Text& value) {
  std::erase_if(record.exports, [&](const Export& marked) { return marked.name == name; });
  std::erase_if(variables_, [&](const Variable& earlier) { return earlier.name == name; });
  variables_.push_back({name, value});
}

void Changes::unset(const std::string& name) {
  if (environment_.world().variable(name) != nullptr || latest(name) != nullptr)
    put(name, std::nullopt);
}

bool Changes::keep(const std::string& name) {
  const Export* marked = environment_.find_export(name);
  if (marked != nullptr) set(name, environment_.world().variable(name), marked->outlasts_exec);
  return marked != nullptr;
}

void Changes::clear_exports(bool also_outlasting) {
  for (const Export& marked : environment_.exports()) {
    if ((also_outlasting || !marked.outlasts_exec) && latest(marked.name) == nullptr)
      put(marked.name, std::nullopt);
  }
}

void Changes::copy_into_containers(const List& names) {
  for (const std::string& name : names) {
    record_enters_containers_ |= name == record_variable;
    if (name == record_variable) continue;
    const Variable* changed = latest(name);
    const Text value =
        changed != nullptr ? changed->value : text_or_nothing(environment_.world().variable(name));
    for (const char* prefix : container_prefixes) {
      if (value && environment_[prefix + name] == nullptr) set(prefix + name, *value);
    }
  }
}

void Changes::renew_copies_in_containers() {
  const std::string_view prefix = container_prefixes.front();
  for (const Export& marked : environment_.exports()) {
    if (marked.name.starts_with(prefix)) copy_into_containers({marked.name.substr(prefix.size())});
  }
}

void Changes::stop_copying_into_containers() {
  for (const char* prefix : container_prefixes) unset(cat(prefix, record_variable));
}

std::vector<Variable> Changes::finish() && {
  const std::string text = write_record(record);
  for (const char* prefix : container_prefixes) {
    const std::string copy = cat(prefix, record_variable);
    if (record_enters_containers_ ||
        (environment_.world().variable(copy) != nullptr && latest(copy) == nullptr))
      put(copy, text);
  }
  put(record_variable, text);
  return std::move(variables_);
}

}  // namespace roster
