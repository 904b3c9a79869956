// A command line that the library has planned.
#pragma once

#include "api.hpp"

namespace roster::command {

class Line {
 public:
  // From a function of the API whose last argument returns the line.
  Line(auto plan, auto... arguments) : line_(make<decltype(line_)>(plan, arguments...)) {}

  const roster_line* get() const { return line_.get(); }
  Words words() const;
  Text setting(const char* key) const;
  // Makes its changes to this process's environment.
  void set_variables() const;

 private:
  Owned<roster_line, roster_line_destroy> line_;
};

// Makes the changes to this process's environment that a function of the API visits.
void apply_variables(const std::function<roster_status(roster_variable_visitor, void*)>& visit);

}  // namespace roster::command
