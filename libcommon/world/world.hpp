// Everything outside the process that an answer can depend on, so that it can be replayed.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "text/source.hpp"
#include "text/strings.hpp"
#include "text/values.hpp"
#include "topology/hardware.hpp"

namespace roster {

// Only the caller may name its own standard input, as "-" or by any other path.
enum class NamedBy : std::uint8_t { caller, environment };

// A command line of a scheduler's client. Its first words may be NAME=value.
struct Question {
  std::vector<std::string> words;
  std::int64_t seconds = 0;  // the time limit
  bool calls_server = false;
  List unset;  // patterns for the names of variables that the client must not get

  std::string line() const { return join(words, " "); }
};

struct Reply {
  std::string text;
  Text failure;
  bool timed_out = false;
};

// One for each of its addresses.
struct Interface {
  std::string name;
  std::string address;
};

class World {
 public:
  World() = default;
  World(const World&) = delete;
  World& operator=(const World&) = delete;
  virtual ~World() = default;

  // Null if unset. Valid for as long as the world is.
  virtual const char* variable(const std::string& name) = 0;
  virtual std::unique_ptr<Source> open(const std::string& path, NamedBy by) = 0;
  // Nothing if there is no such client.
  virtual std::optional<Reply> ask(const Question& question) = 0;
  // A capture is to hold `text` in the place of this file, or of the reply to this question's line.
  virtual void keep_only(const std::string& /*name*/, const std::string& /*text*/) {}

  virtual std::string hostname() = 0;
  virtual std::vector<std::string> addresses() = 0;
  // Those that are up.
  virtual std::vector<Interface> interfaces() = 0;
  // In Unix seconds.
  virtual std::int64_t now() = 0;
  // From now on, the hardware is this.
  virtual void use_hardware(Hardware hardware) = 0;
  virtual const Cpus& cpus() = 0;
  virtual Machine machine() = 0;
  virtual const Layout& layout() = 0;
  // What a task can afford of those.
  virtual CpuLimits cpu_limits() = 0;
  virtual bool may_have_gpus() = 0;
  virtual const DriverGpus& drivers(Uuids uuids) = 0;
  virtual Memory memory() = 0;
};

}  // namespace roster
