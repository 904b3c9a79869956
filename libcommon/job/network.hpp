// The network that the job's tasks use, as the parameters `interface` and `name_template` say.
#pragma once

#include "job/job.hpp"

namespace roster {

// Nothing if the parameter is not set; an Error if it fits none of this host's interfaces.
std::optional<Interface> chosen_interface(Job& job);

// The names by which other hosts reach the nodes.
class NameTemplate {
 public:
  explicit NameTemplate(Job& job);

  bool changes_names() const { return !before_.empty() || !after_.empty(); }
  // An address and localhost stay as they are.
  std::string operator()(std::string_view name) const;

 private:
  std::string before_;
  std::string after_;
};

}  // namespace roster
