// Acting for a user who has fewer rights than this process.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "text/descriptor.hpp"

namespace roster {

struct User {
  uid_t uid;
  gid_t gid;
  // Unset, the process's own supplementary groups stay.
  std::optional<std::vector<gid_t>> groups;
};

// Who started this program, if it is set-uid, set-gid or has file capabilities.
std::optional<User> user_of_privileged_program();

// The kernel judges the user's rights in the very call that opens the file. Only regular files
// outside /proc are opened: a pipe could block the host, and /proc/self is the host's.
Descriptor open_as(const User& user, const std::string& path);

}  // namespace roster
