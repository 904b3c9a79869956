// What roster read of the world, kept as a file and played back.
#pragma once

#include <map>

#include "world/world.hpp"

namespace roster {

inline constexpr std::int64_t first_version_with_record = 3;
inline constexpr std::int64_t capture_version = 4;

struct Capture {
  std::int64_t version = capture_version;
  TextMap flags;       // parameters given to the command itself
  TextMap parameters;  // those from the environment and from files
  TextMap winners;     // the plugin that won each role
  TextMap variables;
  TextMap files;
  TextMap replies;                        // by command line
  TextMap failures;                       // the same, for clients that gave none
  TextMap excerpts;                       // written in the place of files and replies
  std::map<std::string, int> unreadable;  // path and errno
  std::string hostname;
  std::vector<std::string> addresses;
  std::optional<Cpus> cpus;
  std::vector<Interface> interfaces;
  Machine machine;
  DriverGpus drivers;
  std::optional<Layout> layout;
  Memory memory;
  Count clock;
};

std::string write_capture(const Capture& capture);
Capture read_capture(Source& source, std::string_view path);

// Both worlds need `capture` to outlive them. A `clock` tells the time in the place of the capture.
std::unique_ptr<World> replaying(const Capture& capture, World* clock = nullptr);
std::unique_ptr<World> recording(World& world, Capture& capture);

}  // namespace roster
