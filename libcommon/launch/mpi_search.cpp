#include "launch/mpi_search.hpp"

#include <algorithm>
#include <deque>
#include <filesystem>
#include <set>

#include "launch/libraries.hpp"
#include "text/strings.hpp"
#include "world/client.hpp"

namespace roster {
namespace {

namespace fs = std::filesystem;

// Each word is looked up in every directory of PATH, which may be on a slow file system.
constexpr std::size_t most_words = 1000;
constexpr std::size_t most_folders = 16;
constexpr std::size_t most_script_bytes = 256 << 10;

bool is_python(const fs::path& program) {
  const std::string name = program.filename();
  return name.starts_with("python") && name.find_first_not_of("0123456789.t", 6) > name.size();
}

bool is_shell(const fs::path& program) {
  return std::ranges::count(split("sh bash dash zsh ksh csh tcsh source .", " "),
                            program.filename().native()) > 0;
}

bool imports_mpi4py(std::string_view code) {
  for (const std::string_view line : split(code, "\n")) {
    const auto words = split(cut(line, '#').first, " \t\r,;.:'\"");
    const auto name = std::ranges::find(words, "mpi4py");
    if (name != words.end() && std::any_of(words.begin(), name, [](std::string_view word) {
          return word == "import" || word == "from" || word == "-m";
        }))
      return true;
  }
  return false;
}

class Search {
 public:
  Search(LiveWorld& live, bool looks_for_mpi) : live_(live), looks_for_mpi_(looks_for_mpi) {}

  Findings run(const List& command) {
    for (const std::string& word : command) words_.push_back({word});
    add_code(join(command, " "), "");
    for (; !words_.empty() && seen_.size() < most_words; words_.pop_front()) {
      const Word word = words_.front();
      found_.words.push_back(word.text);
      if (!seen_.emplace(word.text, word.follows_shell).second) continue;
      for (const fs::path& file : find_files(word)) note(look_at(file, word.follows_shell));
      // The other words are that program's arguments.
      if (seen_.size() == 1 && !found_.libraries.empty()) return found_;
    }
    if (pythons_.empty()) pythons_ = {"python3", "python"};
    for (const std::string& python : (wants_mpi4py_ && looks_for_mpi_) ? pythons_ : List()) {
      if (found_.libraries.empty()) note(libraries_of_mpi4py(live_, python));
    }
    if (found_.has_several_mpis) found_.libraries = {"libmpi.so"};
    return found_;
  }

 private:
  struct Word {
    std::string text;
    fs::path folder;  // of the script that has it
    bool follows_shell = false;
  };

  void note(const List& libraries) {
    if (!has_mpi(libraries)) return;
    if (found_.libraries.empty()) found_.libraries = libraries;
    found_.has_several_mpis |= std::ranges::none_of(libraries, [&](const std::string& library) {
      return is_mpi_library(library) && std::ranges::count(found_.libraries, library) > 0;
    });
  }

  // A variable that the script sets is unknown, and leaves a path that does not exist.
  std::string expanded(std::string_view word) const {
    std::string text = word.starts_with("~/") ? cat("$HOME", word.substr(1)) : std::string(word);
    if (!text.starts_with('$')) return text;
    const std::size_t end = std::min(text.find('/'), text.size());
    const char* value = live_.variable(join(split(text.substr(0, end), "${}"), ""));
    return value != nullptr ? value + text.substr(end) : text;
  }

  void add_code(std::string code, const fs::path& folder) {
    wants_mpi4py_ |= imports_mpi4py(code);
    std::erase_if(code, [](char c) { return c == '"' || c == '\''; });
    for (const std::string_view line : split(code, "\n")) {
      std::string_view before;
      for (const std::string_view word : split(line, " \t\r;&|()<>=`")) {
        if (word.starts_with('#')) break;
        if (word.starts_with('-') && word != "-m") continue;
        add_word(word, std::exchange(before, word), folder);
      }
    }
  }

  void add_word(std::string_view word, std::string_view before, const fs::path& folder) {
    if (before == "PATH") {
      for (const std::string_view entry : split(word, ":")) {
        if (!entry.starts_with("$PATH") && !entry.starts_with("${PATH"))
          path_.emplace_back(expanded(entry));
      }
    } else if (before == "-m") {
      for (const char* file : {".py", "/__main__.py"})
        words_.push_back({replaced(std::string(word), ".", "/") + file});
    }
    const std::string text = expanded(word);
    if (std::error_code unknown; entered_.size() < most_folders && fs::is_directory(text, unknown))
      entered_.insert(text);
    words_.push_back({text, folder, is_shell(before)});
  }

  // Which of its directories the code is in at that word is unknown, so all of them count. A script
  // may also have its own directory in a variable.
  std::vector<fs::path> find_files(const Word& word) const {
    std::vector<fs::path> files;
    const auto add = [&](const fs::path& path) {
      if (std::error_code unknown; fs::is_regular_file(path, unknown)) files.push_back(path);
    };
    const fs::path name = fs::path(word.text).filename();
    for (const fs::path& folder : name == word.text ? path_ : std::vector<fs::path>())
      add(folder / name);
    const Text program = files.empty() ? find_program(word.text, live_.entries()) : Text();
    if (program) files.emplace_back(*program);
    // The command itself is found before any directory is entered.
    if (!files.empty() && (name == word.text || seen_.size() == 1 || word.text.starts_with('/')))
      return files;
    if (!program) add(word.text);
    for (const fs::path& folder : word.text.starts_with('/') ? std::set<fs::path>() : entered_)
      add(folder / word.text);
    if (files.empty() && !word.folder.empty() && name != word.text) {
      add(word.folder / name);
      add(name);
    }
    return files;
  }

  std::string start_of(const std::string& path, std::size_t bytes) const {
    try {
      std::string start(bytes, '\0');
      start.resize(live_.open(path, NamedBy::environment)->read(start.data(), start.size()));
      return start;
    } catch (const FileError&) {
      return "";
    }
  }

  List look_at(const fs::path& path, bool follows_shell) {
    const bool can_run = access(path.c_str(), X_OK) == 0;
    if (can_run && is_python(path)) pythons_.push_back(path);
    const std::string start = start_of(path, 256);
    if (start.find('\0') != std::string::npos)
      return can_run && looks_for_mpi_ ? libraries_of_program(live_, path) : List();
    const auto first_line = split(start.starts_with("#!") ? cut(start, '\n').first : "", "#! \t\r");
    const auto python = std::ranges::find_if(first_line, is_python);
    if (python != first_line.end()) words_.push_back({std::string(*python)});
    if (python != first_line.end() || path.extension() == ".py") {
      wants_mpi4py_ |= imports_mpi4py(start_of(path, most_script_bytes));
    } else if (follows_shell || std::ranges::any_of(first_line, is_shell) ||
               (can_run && first_line.empty())) {
      add_code(start_of(path, most_script_bytes), fs::absolute(path).parent_path());
    }
    return {};
  }

  LiveWorld& live_;
  bool looks_for_mpi_;
  Findings found_;
  std::vector<fs::path> path_;  // what the code adds to PATH
  std::set<fs::path> entered_;  // all that the code names
  std::deque<Word> words_;
  std::set<std::pair<std::string, bool>> seen_;
  List pythons_;
  bool wants_mpi4py_ = false;
};

}  // namespace

Findings search_command(LiveWorld& live, const List& command, bool looks_for_mpi) {
  return Search(live, looks_for_mpi).run(command);
}

}  // namespace roster
