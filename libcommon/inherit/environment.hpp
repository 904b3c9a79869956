// The environment variables as the user and the scheduler set them, and the changes that roster
// makes to them.
#pragma once

#include "inherit/record.hpp"
#include "world/world.hpp"

namespace roster {

// Whether a shell can have a variable of this name.
bool is_identifier(std::string_view name);

// A world's variables, without those that roster itself has set.
class Environment {
 public:
  explicit Environment(World& world) : world_(world) {}

  // Null if unset.
  const char* operator[](const std::string& name);
  // Null unless the variable still holds what roster gave it.
  const Export* find_export(std::string_view name);
  const std::vector<Export>& exports();
  // Empty if there is none, and an Error if it is damaged.
  const Record& record();
  World& world() const { return world_; }

 private:
  void read();

  World& world_;
  std::optional<Record> record_;
  Text damage_;
};

struct Variable {
  std::string name;
  Text value;  // nothing: unset it
};

// Gathers the changes to the environment of a child, and the record that goes with them.
class Changes {
 public:
  // `start` has the sections that are to be passed on.
  Changes(Environment& environment, Record start);

  // A value that the user set wins. It is in the result, but not in the record.
  void offer(const std::string& name, const Text& value);
  void offer(const std::string& name, Count value);
  // The record marks it as roster's. One that is too long for the kernel is left out.
  void set(const std::string& name, const std::string& value, bool outlasts_exec = false);
  // The record does not mark these.
  void put(const std::string& name, const Text& value);
  // Does nothing if it is not set.
  void unset(const std::string& name);
  // Leaves a variable as roster set it earlier. False if it did not.
  bool keep(const std::string& name);
  // Unsets what roster set earlier and has not set again.
  void clear_exports(bool also_outlasting);
  // Apptainer and Singularity pass on only the variables that have a copy under their prefix.
  void copy_into_containers(const List& names);
  void renew_copies_in_containers();
  void stop_copying_into_containers();

  const std::vector<Variable>& variables() const { return variables_; }
  // The last variable is the record.
  std::vector<Variable> finish() &&;

  Record record;

 private:
  const Variable* latest(std::string_view name) const;

  Environment& environment_;
  std::vector<Variable> variables_;
  bool record_enters_containers_ = false;
};

}  // namespace roster
