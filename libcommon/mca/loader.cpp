#include "mca/loader.hpp"

#include <dirent.h>
#include <dlfcn.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <memory>

#include "mca/plugin_file.hpp"
#include "text/lines.hpp"
#include "text/strings.hpp"

namespace roster {
namespace {

// The sizes of version 1's tables. Later members must not raise them.
constexpr std::size_t plugin_bytes = offsetof(roster_plugin, readers) + sizeof(void*);
constexpr std::size_t reader_bytes = offsetof(roster_reader, data) + sizeof(void*);
constexpr std::size_t parameter_bytes = offsetof(roster_parameter, help) + sizeof(void*);

template <typename Item>
std::vector<const Item*> listed(const Item* const* items) {
  std::vector<const Item*> all;
  for (; items != nullptr && *items != nullptr; ++items) all.push_back(*items);
  return all;
}

void check_table(const Plugin& plugin) {
  const roster_plugin* table = plugin.table;
  if (table == nullptr) fail("it gave no table");
  if (table->abi_major != ROSTER_PLUGIN_ABI_MAJOR) {
    fail("it has ABI major ", table->abi_major, " and this roster has ", ROSTER_PLUGIN_ABI_MAJOR);
  }
  if (table->size < plugin_bytes) fail("its table is too short: ", table->size, " bytes");
  if (table->name == nullptr || table->version == nullptr)
    fail("its table lacks a name or version");
  for (const roster_reader* reader : plugin.readers()) {
    if (reader->size < reader_bytes || reader->name == nullptr || reader->read == nullptr) {
      fail("one of its readers is too short or incomplete");
    }
  }
  for (const roster_parameter* parameter : plugin.parameters()) {
    if (parameter->size < parameter_bytes || parameter->key == nullptr ||
        parameter->help == nullptr) {
      fail("one of its parameters is too short or incomplete");
    }
  }
}

constexpr const char* index_name = "index";

std::vector<std::string> files_in(const std::string& folder) {
  const std::unique_ptr<DIR, int (*)(DIR*)> listing(opendir(folder.c_str()), closedir);
  if (!listing) throw FileError(folder, errno);
  std::vector<std::string> files;
  // NOLINTNEXTLINE(concurrency-mt-unsafe): the stream is this thread's own
  while (const dirent* entry = readdir(listing.get())) {
    files.emplace_back(entry->d_name);
  }
  std::sort(files.begin(), files.end());
  return files;
}

Plugin open_plugin(const std::string& path) {
  std::unique_ptr<void, int (*)(void*)> library(dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL),
                                                dlclose);
  // NOLINTNEXTLINE(concurrency-mt-unsafe): glibc keeps the message for each thread
  if (!library) fail(printable(dlerror(), 400));
  const auto query =
      reinterpret_cast<decltype(&roster_plugin_query)>(dlsym(library.get(), "roster_plugin_query"));
  if (query == nullptr) fail("it does not export roster_plugin_query");
  Plugin plugin{query(), path};
  check_table(plugin);
  std::ignore = library.release();
  return plugin;
}

bool stays_asleep(std::string_view wakes_on, const IsSet& is_set) {
  const auto variables = split(wakes_on, " ");
  return !variables.empty() &&
         std::none_of(variables.begin(), variables.end(),
                      [&](std::string_view name) { return is_set(std::string(name)); });
}

}  // namespace

std::vector<const roster_reader*> Plugin::readers() const { return listed(table->readers); }
std::vector<const roster_parameter*> Plugin::parameters() const {
  return listed(table->parameters);
}

Loader::Loader(std::string_view search_path) {
  for (const std::string_view folder : split(search_path, ":")) folders_.emplace_back(folder);
}

Loader::File& Loader::remember(const std::string& folder, const std::string& name) {
  for (File& file : files_) {
    if (file.name == name) return file;
  }
  return files_.emplace_back(File{name, cat(folder, '/', name)});
}

void Loader::scan(const std::string& folder) {
  const List names = files_in(folder);
  for (const std::string& name : names) {
    if (name.ends_with(".so")) remember(folder, name);
  }
  if (std::ranges::count(names, index_name) == 0) return;
  const std::string path = cat(folder, '/', index_name);
  const std::string index = read_text(*open_file(path), path);
  for (std::string_view line : split(index, "\n")) {
    const auto file = std::ranges::find(files_, cat(folder, '/', take_word(line)), &File::path);
    if (file != files_.end()) file->wakes_on = line;
  }
}

void Loader::load(File& file, const IsSet& is_set) {
  within("cannot load the plugin " + printable(file.path), [&] {
    const auto sleeps = [&] {
      return is_set && file.wakes_on && stays_asleep(*file.wakes_on, is_set);
    };
    if (sleeps()) return;
    // This also refuses a file that is cut short, on which dlopen would crash.
    file.wakes_on = inspect_plugin(file.path);
    if (sleeps()) return;
    Plugin plugin = open_plugin(file.path);
    if (!has(plugin.table->name)) plugins_.push_back(std::move(plugin));
    file.tried = true;
  });
}

bool Loader::has(std::string_view name) const {
  return std::any_of(plugins_.begin(), plugins_.end(),
                     [&](const Plugin& plugin) { return name == plugin.table->name; });
}

bool Loader::load_named(std::string_view name) {
  if (name.find('/') != std::string_view::npos) return false;
  const std::string file = cat("roster_", name, ".so");
  for (const std::string& folder : folders_) {
    if (access(cat(folder, '/', file).c_str(), F_OK) != 0) continue;
    load(remember(folder, file), nullptr);
    return true;
  }
  return false;
}

void Loader::load_all(Warnings& warnings, const IsSet& is_set) {
  const auto or_warn = [&](const auto& attempt) {
    try {
      attempt();
      return true;
    } catch (const Error& error) {
      warnings.push_back(cat(error.what(), "; skipped"));
      return false;
    }
  };
  for (; scanned_folders_ < folders_.size(); ++scanned_folders_) {
    const std::string& folder = folders_[scanned_folders_];
    or_warn([&] { scan(folder); });
  }
  for (File& file : files_) {
    if (!file.tried && !or_warn([&] { load(file, is_set); })) file.tried = true;
  }
}

}  // namespace roster
