#include <cerrno>

#include "world/capture.hpp"

namespace roster {
namespace {

// A file that could be opened but not read to its end, such as a folder.
class FailingSource final : public Source {
 public:
  FailingSource(std::string path, int code) : path_(std::move(path)), code_(code) {}
  std::size_t read(char* /*buffer*/, std::size_t /*capacity*/) override {
    throw FileError(path_, code_);
  }

 private:
  std::string path_;
  int code_;
};

class ReplayWorld final : public World {
 public:
  ReplayWorld(const Capture& capture, World* clock) : capture_(capture), clock_(clock) {}

  const char* variable(const std::string& name) override {
    const auto found = capture_.variables.find(name);
    return found == capture_.variables.end() ? nullptr : found->second.c_str();
  }

  std::unique_ptr<Source> open(const std::string& path, NamedBy /*by*/) override {
    const auto file = capture_.files.find(path);
    const auto failure = capture_.unreadable.find(path);
    const bool failed = failure != capture_.unreadable.end();
    if (file == capture_.files.end()) throw FileError(path, failed ? failure->second : ENOENT);
    if (failed) return std::make_unique<FailingSource>(path, failure->second);
    return open_memory(file->second);
  }

  std::optional<Reply> ask(const Question& question) override {
    const std::string line = question.line();
    if (capture_.failures.contains(line)) return Reply{.failure = capture_.failures.at(line)};
    return capture_.replies.contains(line) ? std::optional(Reply{capture_.replies.at(line)})
                                           : std::nullopt;
  }

  std::string hostname() override { return capture_.hostname; }
  std::vector<std::string> addresses() override { return capture_.addresses; }
  void use_hardware(Hardware hardware) override { hardware_ = std::move(hardware); }
  Machine machine() override { return hardware_ ? hardware_->machine() : capture_.machine; }
  CpuLimits cpu_limits() override { return cpus().limits(); }
  bool may_have_gpus() override { return true; }
  const DriverGpus& drivers(Uuids uuids) override {
    return hardware_ ? hardware_->drivers(uuids) : capture_.drivers;
  }
  Memory memory() override { return hardware_ ? hardware_->memory() : capture_.memory; }
  std::vector<Interface> interfaces() override { return capture_.interfaces; }

  std::int64_t now() override {
    if (clock_ != nullptr) return clock_->now();
    if (!capture_.clock) fail("the capture does not tell when it was made");
    return *capture_.clock;
  }

  const Cpus& cpus() override {
    if (hardware_) return hardware_->cpus();
    if (!capture_.cpus) fail("the capture does not describe its machine's cores");
    return *capture_.cpus;
  }

  const Layout& layout() override {
    if (hardware_) return hardware_->layout();
    if (capture_.layout) return *capture_.layout;
    return flat_ ? *flat_ : flat_.emplace(flat_layout(cpus()));
  }

 private:
  const Capture& capture_;
  World* clock_;
  std::optional<Hardware> hardware_;
  std::optional<Layout> flat_;
};

class RecordingSource final : public Source {
 public:
  RecordingSource(std::unique_ptr<Source> source, std::string path, Capture& capture)
      : source_(std::move(source)),
        path_(std::move(path)),
        capture_(capture),
        kept_(capture.files[path_]) {}

  std::size_t read(char* buffer, std::size_t capacity) override {
    try {
      const std::size_t got = source_->read(buffer, capacity);
      // A file may be read more than once, and not always to its end.
      if (position_ + got > kept_.size()) kept_.replace(position_, std::string::npos, buffer, got);
      position_ += got;
      return got;
    } catch (const FileError& error) {
      capture_.unreadable[path_] = error.code();
      kept_.clear();
      throw;
    }
  }

 private:
  std::unique_ptr<Source> source_;
  std::string path_;
  Capture& capture_;
  std::string& kept_;
  std::size_t position_ = 0;
};

class RecordingWorld final : public World {
 public:
  RecordingWorld(World& world, Capture& capture) : world_(world), capture_(capture) {
    capture.hostname = world.hostname();
  }

  const char* variable(const std::string& name) override {
    const char* value = world_.variable(name);
    if (value != nullptr) capture_.variables[name] = value;
    return value;
  }

  std::unique_ptr<Source> open(const std::string& path, NamedBy by) override {
    try {
      return std::make_unique<RecordingSource>(world_.open(path, by), path, capture_);
    } catch (const FileError& error) {
      capture_.unreadable[path] = error.code();
      throw;
    }
  }

  // Nothing of a reply is kept but the excerpt that its reader gives.
  std::optional<Reply> ask(const Question& question) override {
    auto reply = world_.ask(question);
    if (reply)
      (reply->failure ? capture_.failures : capture_.replies)[question.line()] =
          reply->failure.value_or("");
    return reply;
  }

  void keep_only(const std::string& name, const std::string& text) override {
    capture_.excerpts[name] = text;
  }

  void use_hardware(Hardware hardware) override { world_.use_hardware(std::move(hardware)); }

  std::string hostname() override { return capture_.hostname; }
  std::vector<std::string> addresses() override { return capture_.addresses = world_.addresses(); }
  std::vector<Interface> interfaces() override { return capture_.interfaces = world_.interfaces(); }
  std::int64_t now() override { return capture_.clock.emplace(world_.now()); }
  Machine machine() override { return capture_.machine = world_.machine(); }
  // A capture has what these two stand in for.
  CpuLimits cpu_limits() override { return world_.cpu_limits(); }
  bool may_have_gpus() override { return world_.may_have_gpus(); }
  const DriverGpus& drivers(Uuids uuids) override {
    return capture_.drivers = world_.drivers(uuids);
  }
  Memory memory() override { return capture_.memory = world_.memory(); }
  const Cpus& cpus() override {
    return capture_.cpus ? *capture_.cpus : capture_.cpus.emplace(world_.cpus());
  }
  const Layout& layout() override {
    return capture_.layout ? *capture_.layout : capture_.layout.emplace(world_.layout());
  }

 private:
  World& world_;
  Capture& capture_;
};

}  // namespace

std::unique_ptr<World> replaying(const Capture& capture, World* clock) {
  return std::make_unique<ReplayWorld>(capture, clock);
}

std::unique_ptr<World> recording(World& world, Capture& capture) {
  return std::make_unique<RecordingWorld>(world, capture);
}

}  // namespace roster
