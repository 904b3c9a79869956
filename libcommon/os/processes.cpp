#include "os/processes.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <csignal>
#include <filesystem>

#include "os/descriptors.hpp"
#include "text/error.hpp"
#include "text/strings.hpp"

namespace roster {
namespace {

// All three find nothing of a process that has ended meanwhile.
std::string text_of(const std::string& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::string text;
  while (file && read_some(file.get(), text)) {
  }
  return text;
}

std::string target_of(const std::string& link) {
  std::error_code unknown;
  return std::filesystem::read_symlink(link, unknown);
}

std::vector<int> numbers_in(const std::string& directory) {
  std::vector<int> numbers;
  std::error_code unreadable;
  for (std::filesystem::directory_iterator entry(directory, unreadable); entry != end(entry);
       entry.increment(unreadable)) {
    if (const Count number = to_integer(entry->path().filename().string()))
      numbers.push_back(*number);
  }
  return numbers;
}

}  // namespace

std::string Process::program() const {
  const std::string path = target_of(cat("/proc/", id, "/exe"));
  const std::string_view file = std::string_view(path).substr(path.rfind('/') + 1);
  return path.empty() ? name : std::string(cut(file, ' ').first);  // " (deleted)" may follow
}

std::string Process::mappings() const { return text_of(cat("/proc/", id, "/maps")); }

std::string Process::open_file(int descriptor) const {
  return target_of(cat("/proc/", id, "/fd/", descriptor));
}

// A main thread that has exited shows no descriptors.
std::map<int, std::string> Process::open_files() const {
  std::map<int, std::string> files;
  for (const int thread : numbers_in(cat("/proc/", id, "/task"))) {
    const std::string directory = cat("/proc/", id, "/task/", thread, "/fd/");
    for (const int descriptor : numbers_in(directory))
      files[descriptor] = target_of(cat(directory, descriptor));
    if (!files.empty()) break;
  }
  return files;
}

// proc(5) numbers the fields of "id (name) state parent ...", from 1.
std::optional<Process> read_process(pid_t id) {
  const std::string text = text_of(cat("/proc/", id, "/stat"));
  const std::size_t start = text.find('(') + 1;
  const std::size_t end = text.rfind(')');
  const auto fields = split(std::string_view(text).substr(end + 1), " ");
  if (fields.size() < 32) return std::nullopt;
  const auto number = [&](std::size_t field) { return to_integer(fields[field - 3]).value_or(0); };
  // It runs on for as long as it has another thread than the main one.
  if (fields.front() == "Z" && number(20) <= 1) return std::nullopt;
  const auto ticks = static_cast<double>(number(14) + number(15) + number(16) + number(17));
  return Process{id,
                 static_cast<pid_t>(number(4)),
                 static_cast<pid_t>(number(6)),
                 text.substr(start, end - start),
                 ticks / static_cast<double>(sysconf(_SC_CLK_TCK)),
                 static_cast<std::uint64_t>(number(34))};
}

std::vector<Process> ProcessTable::children_of(pid_t parent) {
  static const bool kernel_lists_children = access("/proc/thread-self/children", F_OK) == 0;
  std::vector<Process> children;
  if (kernel_lists_children) {
    for (const int thread : numbers_in(cat("/proc/", parent, "/task"))) {
      const std::string ids = text_of(cat("/proc/", parent, "/task/", thread, "/children"));
      for (const std::string_view id : split(ids, " ")) {
        if (auto child = read_process(to_integer(id).value_or(0)))
          children.push_back(std::move(*child));
      }
    }
    return children;
  }
  if (!by_parent_) {
    by_parent_.emplace();
    for (const pid_t id : numbers_in("/proc")) {
      if (const auto process = read_process(id)) by_parent_->emplace(process->parent, *process);
    }
  }
  for (auto [child, end] = by_parent_->equal_range(parent); child != end; ++child)
    children.push_back(child->second);
  return children;
}

void ProcessTable::walk(pid_t top, const std::function<bool(const Process&)>& visit) {
  for (std::vector<pid_t> parents{top}; !parents.empty();) {
    const pid_t parent = parents.back();
    parents.pop_back();
    for (const Process& child : children_of(parent)) {
      if (visit(child)) parents.push_back(child.id);
    }
  }
}

Count out_of_memory_kills() {
  const std::string text = text_of("/proc/vmstat");
  const auto words = split(text, " \n");
  const auto name = std::ranges::find(words, "oom_kill");
  return words.end() - name > 1 ? to_integer(name[1]) : std::nullopt;
}

void adopt_orphans() { prctl(PR_SET_CHILD_SUBREAPER, 1); }

// Orphans go to the main thread, which is this one.
bool has_children(pid_t except) {
  siginfo_t unused{};
  if (except == 0) return waitid(P_ALL, 0, &unused, WEXITED | WNOHANG | WNOWAIT) == 0;
  if (text_of("/proc/thread-self/children") == cat(except, ' ')) return false;
  return std::ranges::any_of(ProcessTable().children_of(getpid()),
                             [&](const Process& child) { return child.id != except; });
}

// A process that ended during the walk would take its children out of it.
void signal_descendants(int signal) {
  std::vector<pid_t> all;
  ProcessTable().walk(getpid(),
                      [&](const Process& process) { return all.push_back(process.id), true; });
  for (const pid_t id : all) kill(id, signal);
}

void end_descendants(EventLoop& loop, double seconds) {
  if (has_children()) signal_descendants(SIGTERM);
  loop.run_until([] { return !has_children(); }, after(seconds));
  for (const Time end = after(seconds_to_die); has_children() && !has_passed(end);
       loop.pause_briefly())
    signal_descendants(SIGKILL);
}

}  // namespace roster
