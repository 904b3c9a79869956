// Everything outside the process that an answer can depend on, so that it can be replayed.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "text/source.hpp"
#include "topology/cpus.hpp"

namespace roster {

class World {
 public:
  World() = default;
  World(const World&) = delete;
  World& operator=(const World&) = delete;
  virtual ~World() = default;

  // Null if unset. Valid for as long as the world is.
  virtual const char* raw_variable(const std::string& name) = 0;
  virtual std::unique_ptr<Source> open(const std::string& path) = 0;
  virtual std::string hostname() = 0;
  virtual std::vector<std::string> addresses() = 0;
  virtual const Cpus& cpus() = 0;
  virtual std::int64_t gpu_count() = 0;

  // As raw_variable, but sees through what `roster env` exported to what was there before.
  const char* variable(const std::string& name);

  // The variables that still hold what `roster env` gave them.
  const std::vector<std::string>& exported();

 private:
  std::optional<std::vector<std::string>> exported_;
};

// `roster env` lists its variables in the first and a checksum of each value in the second, so
// that one which the user changed afterwards counts as the user's.
inline constexpr const char* exported_names = "ROSTER_EXPORTED";
inline constexpr const char* exported_sums = "ROSTER_EXPORTED_SUMS";
// Put before a name, it keeps the value that `roster env` replaced.
inline constexpr const char* saved_prefix = "ROSTER_SAVED_";
std::string value_sum(std::string_view value);

// This machine, with a copy of an environment such as `environ`.
class LiveWorld final : public World {
 public:
  explicit LiveWorld(const char* const* environment);

  const char* raw_variable(const std::string& name) override;
  std::unique_ptr<Source> open(const std::string& path) override;
  std::string hostname() override;
  std::vector<std::string> addresses() override;
  const Cpus& cpus() override;
  std::int64_t gpu_count() override;

  // "NAME=value", each ending in NUL.
  const std::vector<std::string_view>& entries() const { return entries_; }

 private:
  std::string environment_;
  std::vector<std::string_view> entries_;
  std::optional<Cpus> cpus_;
};

// Set-uid, set-gid or with file capabilities: the environment is a less trusted user's.
bool is_privileged();

}  // namespace roster
