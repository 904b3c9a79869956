// The record that `roster env` leaves of what it set, so that a later run can tell those values
// from the user's. It is written and read here alone.
#pragma once

#include "world/world.hpp"

namespace roster {

// Whether a shell can have a variable of this name.
bool is_identifier(std::string_view name);
// A short checksum, by which roster knows a value of its own again.
std::string value_sum(std::string_view value);

// A world's variables as they were before any `roster env`.
class Environment {
 public:
  explicit Environment(World& world) : world_(world) {}

  // Null if unset.
  const char* operator[](const std::string& name);
  // The variables that still hold what `roster env` gave them.
  const std::vector<std::string>& exported();
  // Takes this variable as the user's, since another program has set it again.
  void disown(const std::string& name);
  World& world() const { return world_; }

 private:
  World& world_;
  std::optional<std::vector<std::string>> exported_;
};

struct Variable {
  std::string name;
  Text value;  // nothing: remove it, as an earlier `roster env` set it and it no longer holds
};

// Gathers the variables to set, and adds the record of them.
class Exports {
 public:
  explicit Exports(Environment& environment) : environment_(environment) {}

  // A value that the user set wins, and is in the result but not in the record.
  void offer(const std::string& name, const Text& value);
  void offer(const std::string& name, Count value);
  void set(const std::string& name, const std::string& value);
  // Keeps what was there, for a later run to start from.
  void replace(const std::string& name, const std::string& value);

  std::vector<Variable> finish() &&;

 private:
  Environment& environment_;
  std::vector<Variable> variables_;
  std::vector<std::string> names_;
  std::vector<std::string> sums_;
};

}  // namespace roster
