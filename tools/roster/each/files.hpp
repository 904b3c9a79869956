// The few file operations of `roster each`. All of them work across the clients of NFS and Lustre.
#pragma once

#include "os/children.hpp"
#include "os/descriptors.hpp"
#include "os/event_loop.hpp"

namespace roster::command {

// An Error says "cannot VERB 'PATH'".
Descriptor open_or_fail(const std::string& path, int flags);
void write_file(const std::string& path, std::string_view text);
// Of a small file; nothing if it cannot be opened.
Text contents(const std::string& path);
// Sorted, and empty if there is no such directory.
List names_in(const std::string& directory);

// Takes the text before the next space off the front of `text`.
std::string_view take_field(std::string_view& text);
// The same for a number; negative if it is none.
std::int64_t take_number(std::string_view& text);

}  // namespace roster::command
