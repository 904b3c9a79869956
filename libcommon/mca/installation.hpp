// Where plugins and the site's parameters are, even after the installed tree has been moved.
#pragma once

#include <string>

namespace roster {

struct Installation {
  std::string plugins;
  std::string site_parameters;
};

// From the place of the library, or of the command if that has the library linked in.
Installation find_installation();

}  // namespace roster
