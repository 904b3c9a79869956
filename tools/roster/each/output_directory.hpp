// The directory of --output. Its files go by line number, so it also holds a list of which command
// wrote which, and no command replaces another's.
#pragma once

#include "files.hpp"
#include "log.hpp"

namespace roster::command {

class OutputDirectory {
 public:
  // Makes it if it is missing, and refuses one that another `roster each` is using.
  explicit OutputDirectory(std::string path);

  // Gives the files of the lines that are about to run to their commands.
  // Returns a warning if it had to rename some.
  Text assign(const Commands& commands, const Log& log, bool again) const;

 private:
  std::string path_;
  std::string list_path_;
  Descriptor list_;
};

}  // namespace roster::command
