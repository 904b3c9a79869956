// Where plugins and the site's parameters are, even after the installed tree has been moved.
#pragma once

#include <string>

namespace roster {

struct Installation {
  std::string plugins;
  std::string site_parameters;

  static Installation of_command();
  static Installation of_library();
};

}  // namespace roster
