// Opens plugins and checks their tables. A loaded plugin is never unloaded.
#pragma once

#include <roster/plugin.h>

#include <functional>
#include <string>
#include <vector>

#include "job/model.hpp"

namespace roster {

struct Plugin {
  const roster_plugin* table;
  std::string path;

  std::vector<const roster_reader*> readers() const;
  std::vector<const roster_parameter*> parameters() const;
};

// Refuses a file that is no plugin of this ABI.
Plugin open_plugin(const std::string& path);

using IsSet = std::function<bool(const std::string& variable)>;

class Loader {
 public:
  // Where two folders hold the same plugin, the first wins.
  explicit Loader(std::string_view search_path);

  // Opens roster_NAME.so alone. False if no folder has it; an Error if it cannot be loaded.
  bool load_named(std::string_view name);
  // A file that cannot be loaded is skipped with a warning. Given `is_set`, so is, silently, one
  // whose note says that it wakes only on variables that are not.
  void load_all(Warnings& warnings, const IsSet& is_set = nullptr);

  const std::vector<Plugin>& plugins() const { return plugins_; }

 private:
  struct File {
    std::string name;
    std::string path;
    bool tried = false;
    std::optional<std::string> wakes_on;  // once looked for; empty if there is no note
  };

  File& remember(const std::string& folder, const std::string& name);
  void load(File& file);

  std::vector<std::string> folders_;
  std::vector<File> files_;
  std::vector<Plugin> plugins_;
  bool scanned_ = false;
};

}  // namespace roster
