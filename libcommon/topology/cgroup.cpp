#include <algorithm>

#include "text/source.hpp"
#include "text/strings.hpp"
#include "topology/cpus.hpp"

namespace roster {
namespace {

// Empty where there is no such file, as at levels that have no CPU controller.
std::string contents(const std::string& path) {
  try {
    return read_all(*open_file(path), path);
  } catch (const FileError&) {
    return {};
  }
}

bool lists_cpu(std::string_view controllers) {
  const auto names = split(controllers, ",");
  return std::find(names.begin(), names.end(), "cpu") != names.end();
}

// Lines of /proc/self/cgroup are "id:controllers:path"; version 2 has no controllers.
std::optional<std::string_view> own_group(std::string_view groups, bool version2) {
  for (const std::string_view line : split(groups, "\n")) {
    const auto [controllers, path] = cut(cut(line, ':').second, ':');
    if (version2 ? controllers.empty() : lists_cpu(controllers)) return path;
  }
  return std::nullopt;
}

std::optional<std::int64_t> quota_in(const std::string& folder, bool version2) {
  const std::string text = version2 ? contents(folder + "/cpu.max")
                                    : cat(contents(folder + "/cpu.cfs_quota_us"), ' ',
                                          contents(folder + "/cpu.cfs_period_us"));
  std::string_view rest = text;
  const std::int64_t quota = to_integer(take_word(rest)).value_or(0);
  const std::int64_t period = to_integer(take_word(rest)).value_or(0);
  if (quota <= 0 || period <= 0) return std::nullopt;
  return std::max<std::int64_t>(quota / period, 1);
}

}  // namespace

std::optional<std::int64_t> cgroup_quota(const std::string& root) {
  const std::string groups = contents(root + "/proc/self/cgroup");
  const std::string mounts = contents(root + "/proc/self/mountinfo");
  std::optional<std::int64_t> least;
  // "id parent device subtree mount-point options [tags] - type source controllers"
  for (const std::string_view line : split(mounts, "\n")) {
    const auto fields = split(line, " ");
    if (fields.size() < 9) continue;
    const std::string_view type = fields[fields.size() - 3];
    const bool version2 = type == "cgroup2";
    if (!version2 && !(type == "cgroup" && lists_cpu(fields.back()))) continue;
    const auto group = own_group(groups, version2);
    if (!group) continue;

    // A container mounts only its own subtree. A parent's quota binds its children too.
    const std::string_view subtree = fields[3] == "/" ? "" : fields[3];
    std::string_view below = group->starts_with(subtree) ? group->substr(subtree.size()) : "";
    for (;; below = below.substr(0, below.rfind('/'))) {
      const auto quota = quota_in(cat(root, fields[4], below), version2);
      if (quota) least = std::min(*quota, least.value_or(*quota));
      if (below.size() <= 1 || !below.starts_with('/')) break;
    }
  }
  return least;
}

}  // namespace roster
