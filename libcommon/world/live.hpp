// This machine, now.
#pragma once

#include "world/user.hpp"
#include "world/world.hpp"

namespace roster {

using EnvironmentCopy = std::optional<std::vector<std::string>>;

class LiveWorld final : public World {
 public:
  // With no `environment` it copies the process's. With a `user`, as a set-uid program has
  // unasked, the environment is that user's, and files are opened with that user's rights.
  LiveWorld(const EnvironmentCopy& environment, std::optional<User> user);

  const char* variable(const std::string& name) override;
  std::unique_ptr<Source> open(const std::string& path, NamedBy by) override;
  std::string hostname() override;
  std::vector<std::string> addresses() override;
  const Cpus& cpus() override;
  std::int64_t gpu_count() override;

  // "NAME=value", each ending in NUL.
  const std::vector<std::string_view>& entries() const { return entries_; }
  bool acts_for_user() const { return user_.has_value(); }

 private:
  void refuse_steered_hwloc() const;

  std::string environment_;
  std::vector<std::string_view> entries_;
  std::optional<User> user_;
  bool is_own_environment_;
  std::optional<Cpus> cpus_;
  Count gpu_count_;
};

}  // namespace roster
