// Opens plugins and checks their tables. A loaded plugin is never unloaded.
#pragma once

#include <roster/plugin.h>

#include <functional>
#include <string>
#include <vector>

#include "text/values.hpp"

namespace roster {

struct Plugin {
  const roster_plugin* table;
  std::string path;

  std::vector<const roster_reader*> readers() const;
  std::vector<const roster_parameter*> parameters() const;
};

using IsSet = std::function<bool(const std::string& variable)>;

class Loader {
 public:
  // Where two folders hold the same plugin, the first wins.
  explicit Loader(std::string_view search_path);

  // Opens roster_NAME.so alone. False if no folder has it; an Error if it cannot be loaded.
  bool load_named(std::string_view name);
  // A file that cannot be loaded is skipped with a warning. With `is_set`, a plugin is also left
  // unloaded if its note, or the folder's index, lists variables and none of them is set.
  void load_all(Warnings& warnings, const IsSet& is_set = nullptr);

  const std::vector<Plugin>& plugins() const { return plugins_; }
  bool has(std::string_view name) const;

 private:
  struct File {
    std::string name;
    std::string path;
    bool tried = false;
    std::optional<std::string> wakes_on;  // once looked for; empty if there is no note
  };

  File& remember(const std::string& folder, const std::string& name);
  void scan(const std::string& folder);
  void load(File& file, const IsSet& is_set);

  std::vector<std::string> folders_;
  std::vector<File> files_;
  std::vector<Plugin> plugins_;
  std::size_t scanned_folders_ = 0;
};

}  // namespace roster
