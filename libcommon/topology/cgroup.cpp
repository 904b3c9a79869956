#include "topology/cgroup.hpp"

#include <algorithm>

#include "text/source.hpp"
#include "text/strings.hpp"

namespace roster {
namespace {

// Empty where there is no such file, as at levels that lack the controller.
std::string contents(const std::string& path) {
  try {
    return read_all(*open_file(path), path);
  } catch (const FileError&) {
    return {};
  }
}

bool lists(std::string_view controllers, std::string_view wanted) {
  const auto names = split(controllers, ",");
  return std::find(names.begin(), names.end(), wanted) != names.end();
}

// Lines of /proc/self/cgroup are "id:controllers:path"; version 2 has no controllers.
std::optional<std::string_view> own_group(std::string_view groups, std::string_view controller,
                                          bool version2) {
  for (const std::string_view line : split(groups, "\n")) {
    const auto [controllers, path] = cut(cut(line, ':').second, ':');
    if (version2 ? controllers.empty() : lists(controllers, controller)) return path;
  }
  return std::nullopt;
}

Count quota_in(const std::string& folder, bool version2) {
  const std::string text = version2 ? contents(folder + "/cpu.max")
                                    : cat(contents(folder + "/cpu.cfs_quota_us"), ' ',
                                          contents(folder + "/cpu.cfs_period_us"));
  std::string_view rest = text;
  const std::int64_t quota = to_integer(take_word(rest)).value_or(0);
  const std::int64_t period = to_integer(take_word(rest)).value_or(0);
  if (quota <= 0 || period <= 0) return std::nullopt;
  return std::max<std::int64_t>(quota / period, 1);
}

Count memory_in(const std::string& folder, bool version2) {
  if (version2) return to_integer(trim(contents(folder + "/memory.max")));
  Count limit = to_integer(trim(contents(folder + "/memory.limit_in_bytes")));
  // This one also tells of ancestors that a container cannot see.
  const std::string statistics = contents(folder + "/memory.stat");
  for (std::string_view line : split(statistics, "\n")) {
    if (take_word(line) == "hierarchical_memory_limit")
      limit = least(limit, to_integer(trim(line)));
  }
  // No limit reads as the largest multiple of the page size.
  return limit < INT64_MAX / 2 ? limit : std::nullopt;
}

Count tightest(const std::string& root, std::string_view controller, const auto& limit_in) {
  const std::string groups = contents(root + "/proc/self/cgroup");
  const std::string mounts = contents(root + "/proc/self/mountinfo");
  Count limit;
  // "id parent device subtree mount-point options [tags] - type source controllers"
  for (const std::string_view line : split(mounts, "\n")) {
    const auto fields = split(line, " ");
    if (fields.size() < 9) continue;
    const std::string_view type = fields[fields.size() - 3];
    const bool version2 = type == "cgroup2";
    if (!version2 && !(type == "cgroup" && lists(fields.back(), controller))) continue;
    const auto group = own_group(groups, controller, version2);
    if (!group) continue;

    // A container mounts only its own subtree. A parent's limit binds its children too.
    const std::string_view subtree = fields[3] == "/" ? "" : fields[3];
    std::string_view below = group->starts_with(subtree) ? group->substr(subtree.size()) : "";
    for (;; below = below.substr(0, below.rfind('/'))) {
      limit = least(limit, limit_in(cat(root, fields[4], below), version2));
      if (below.size() <= 1 || !below.starts_with('/')) break;
    }
  }
  return limit;
}

}  // namespace

Count cgroup_quota(const std::string& root) { return tightest(root, "cpu", quota_in); }
Count cgroup_memory(const std::string& root) { return tightest(root, "memory", memory_in); }

MemoryKills::MemoryKills() {
  tightest("", "memory", [this](const std::string& folder, bool version2) {
    if (!count_) file_ = folder + (version2 ? "/memory.events" : "/memory.oom_control");
    return count_ = read();
  });
}

Count MemoryKills::read() const {
  const std::string text = contents(file_);
  for (std::string_view line : split(text, "\n")) {
    if (take_word(line) == "oom_kill") return to_integer(trim(line));
  }
  return std::nullopt;
}

bool MemoryKills::take() {
  const Count before = count_;
  if (before) count_ = std::max(before, read());
  return count_ > before;
}

}  // namespace roster
