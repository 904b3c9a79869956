// This machine, now.
#pragma once

#include <map>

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
  std::optional<Reply> ask(const Question& question) override;
  std::string hostname() override;
  std::vector<std::string> addresses() override;
  std::vector<Interface> interfaces() override;
  std::int64_t now() override;
  void use_hardware(Hardware hardware) override { hardware_ = std::move(hardware); }
  const Cpus& cpus() override { return hardware().cpus(); }
  Machine machine() override { return hardware().machine(); }
  const Layout& layout() override { return hardware().layout(); }
  CpuLimits cpu_limits() override { return hardware().cpu_limits(); }
  bool may_have_gpus() override { return hardware().may_have_gpus(); }
  const DriverGpus& drivers(Uuids uuids) override { return hardware().drivers(uuids); }
  Memory memory() override { return hardware().memory(); }

  // "NAME=value", each ending in NUL.
  const std::vector<std::string_view>& entries() const { return entries_; }
  bool acts_for_user() const { return user_.has_value(); }

 private:
  Hardware& hardware();

  std::string environment_;
  std::vector<std::string_view> entries_;
  std::optional<User> user_;
  bool is_own_environment_;
  Hardware hardware_;
  std::map<std::string, std::optional<Reply>> replies_;
  Text unanswered_;  // the first question to the scheduler's server that ran out of time
};

}  // namespace roster
