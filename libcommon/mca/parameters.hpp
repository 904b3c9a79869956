// MCA-style parameters: what is declared, what was set, and where each value came from.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "text/source.hpp"
#include "text/values.hpp"

namespace roster {

inline constexpr const char* plugin_path_key = "mca_base_component_path";
inline constexpr const char* extra_plugin_path_key = "extra_plugin_path";
inline constexpr std::string_view parameter_prefix = "ROSTER_MCA_";

// Whether a parameter says which code to load.
bool chooses_plugins(std::string_view key);

struct Declaration {
  std::string key;
  int type;  // ROSTER_PARAMETER_*
  Text default_value;
  std::string choices;
  std::string help;
};

struct Assignment {
  std::string value;
  std::string origin;
  bool from_flag = false;  // given to this very call, not inherited
};

using Assignments = std::vector<std::pair<std::string, Assignment>>;

// From entries of the form NAME=value.
Assignments parameters_in(const std::vector<std::string_view>& environment);
Assignments read_parameter_file(Source& source, const std::string& path);

class Parameters {
 public:
  explicit Parameters(const std::string& default_plugin_path);

  // The first value given for a key stands, so give the strongest source first.
  void offer(std::string_view key, Assignment assignment);
  // The calling program's own default, in the place of the declared one.
  void set_default(std::string_view key, const std::string& value);

  // Refuses a value that was given for the key and does not fit its type.
  void declare(Declaration declaration);

  // The value, else the default. Null if there is neither, or the value is empty.
  const char* text(std::string_view key) const;
  bool is_on(std::string_view key) const;
  const Assignment* assignment(std::string_view key) const;
  const char* default_of(std::string_view key) const;
  // The folders to search, the first winning.
  std::string plugin_path() const;

  const std::vector<Declaration>& declarations() const { return declarations_; }
  const std::map<std::string, Assignment, std::less<>>& assignments() const { return assignments_; }

  std::vector<std::string> undeclared() const;
  // An unknown flag is a mistake. An inherited key may be meant for another installation.
  void report_undeclared(Warnings& warnings) const;

 private:
  const Declaration* declaration(std::string_view key) const;
  void check(const Declaration& declaration);

  std::vector<Declaration> declarations_;
  std::map<std::string, Assignment, std::less<>> assignments_;
  std::map<std::string, Assignment, std::less<>> defaults_;
};

}  // namespace roster
