// The node list as each launcher and application wants it.
#pragma once

#include <span>

#include "job/counts.hpp"
#include "text/writer.hpp"

namespace roster {

struct HostFormat {
  enum class Shape : std::uint8_t { each_node, each_process, folded };

  std::string_view name;
  // Text with {name}, {count} and {index}; {{ and }} are braces.
  std::string_view entry;
  std::string_view separator = "\n";
  Shape shape = Shape::each_node;
  std::string_view before;
  std::string_view after;
  bool ignores_counts = false;  // its reader deals processes evenly, whatever the file says
};

std::span<const HostFormat> host_formats();
const HostFormat& find_host_format(std::string_view name);

// Refuses a malformed entry.
void check_format(const HostFormat& format);

// Warns where the format's reader will not follow the counts.
void check_counts(Job& job, const NodeCounts& counts, const HostFormat& format);

// The nodes' names under the parameter name_template; nothing where they stay as they are.
std::optional<HostList> reachable_names(Job& job);

// Leaves out nodes whose count is 0. Ends with a newline.
void write_hosts(Writer& out, const HostList& names, const NodeCounts& counts,
                 const HostFormat& format);

}  // namespace roster
