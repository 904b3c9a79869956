#include "run_directory.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>

#include "commands/session.hpp"

namespace roster::command {
namespace {

// A heartbeat comes every second. File locks tell sooner, and also of a job that is suspended, but
// some file systems have none, or keep them to one host.
constexpr double seconds_until_stale = 10;
constexpr double seconds_until_node_is_lost = 60;
constexpr double seconds_for_readers = 10;
// The workers of a command that was killed get this long to end.
constexpr double seconds_for_last_workers = 45;

void remove_tree(const std::string& path) {
  std::error_code ignored;
  std::filesystem::remove_all(path, ignored);
}

std::string owner_of(const std::string& job) {
  return "host " + host_name() + "\njob " + job + '\n';
}

// Of a run that is going on, or was killed.
std::string work_of(const std::string& run) {
  const List names = names_in(run + "/work");
  const auto own = std::ranges::find_if(names, [](auto& name) { return name.starts_with("id-"); });
  return run + "/work" + (own != names.end() ? '/' + *own : "");
}

std::string heartbeats(const std::string& work) {
  std::string all;
  for (const std::string& name : names_in(work)) {
    if (name.starts_with("beat-")) all += contents(std::filesystem::path(work) / name).value_or("");
  }
  return all;
}

// 0, or an errno value.
int try_lock(const std::string& run) {
  const Descriptor file(open((run + "/owner").c_str(), O_RDWR | O_CLOEXEC));
  return file && flock(file.get(), LOCK_EX | LOCK_NB) == 0 ? 0 : errno;
}

}  // namespace

Descriptor hold_run(const std::string& path) {
  Descriptor file = open_or_fail(path + "/owner", O_RDONLY);
  flock(file.get(), LOCK_SH);
  return file;
}

std::int64_t RunDirectory::await_end_of_last_run(const Log& log, Keeper& keeper) {
  const std::int64_t run = log.last_run();
  const std::string path = log.path_of_run(run);
  const std::string work = work_of(path);
  const std::string first_beats = heartbeats(work);
  std::string owner = contents(path + "/owner").value_or("");
  const bool was_here = owner.starts_with("host " + host_name() + '\n');
  const Deadline stale_at = after(seconds_until_stale);
  const Deadline give_up_at = after(seconds_for_last_workers);
  for (; !names_in(work).empty(); keeper.pause(0.1)) {
    const int lock = try_lock(path);
    if ((lock == 0 && was_here) || (lock != EWOULDBLOCK && has_passed(stale_at))) break;
    if (heartbeats(work) == first_beats && !has_passed(give_up_at)) continue;
    // It may have been the run's end that changed them.
    keeper.pause(0.3);
    if (names_in(work).empty()) break;
    if (owner.ends_with("\njob none\n")) owner.erase(owner.find('\n'));
    std::ranges::replace(owner, '\n', ' ');
    fail("another `roster each` is using the log '" + log.directory() + "' (" +
         owner.substr(0, owner.find_last_not_of(' ') + 1) +
         "); wait for it to end, or give this one its own lines and --log");
  }
  // A worker of that run that starts late then finds nothing to claim.
  remove_tree(path + "/work");
  return run;
}

// It appears whole, or not at all.
std::unique_ptr<RunDirectory> RunDirectory::create(const Log& log, std::int64_t run,
                                                   const std::string& job) {
  const std::string draft = log.directory() + "/.new-" + new_token();
  const std::string work = "/work/id-" + new_token();
  try {
    std::error_code error;
    std::filesystem::create_directories(draft + work + "/claims", error);
    if (error) fail_with("cannot write in the log '" + log.directory() + "'", error.value());
    write_file(draft + "/owner", owner_of(job));
    write_file(draft + work + "/begun", "");
    Descriptor lock = hold_run(draft);
    if (rename(draft.c_str(), log.path_of_run(run).c_str()) == 0)
      return std::make_unique<RunDirectory>(log.path_of_run(run), log.path_of_run(run) + work, 0,
                                            std::move(lock));
    if (errno != EEXIST && errno != ENOTEMPTY)
      fail_with("cannot make '" + log.path_of_run(run) + "'", errno);
  } catch (const Error&) {
    remove_tree(draft);
    throw;
  }
  remove_tree(draft);
  return nullptr;
}

// An earlier run of a job of the same name has begun, or has no heartbeat.
std::unique_ptr<RunDirectory> RunDirectory::join(const Log& log, const std::string& job,
                                                 std::int64_t node, double seconds,
                                                 Keeper& keeper) {
  std::map<std::string, Text> first_beats;
  for (const Deadline end = after(seconds); !has_passed(end); keeper.pause(0.1)) {
    refresh_names(log.directory());
    const std::string path = log.path_of_run(log.last_run());
    const std::string work = work_of(path);
    const Text beat = contents(work + "/beat-0");
    if (beat && !beat->empty() && first_beats.emplace(work, beat).first->second != beat &&
        contents(work + "/begun") == "" &&
        contents(path + "/owner").value_or("").ends_with("\njob " + job + '\n'))
      return std::make_unique<RunDirectory>(path, work, node, hold_run(path));
  }
  fail("the job's first node did not start a run in '" + log.directory() +
       "' within run_wait seconds; raise that if it comes later. All nodes must run "
       "`roster each`, and share that directory. A node that restarts cannot join a "
       "run that has begun");
}

RunDirectory::RunDirectory(std::string path, std::string work, std::int64_t node, Descriptor lock)
    : path_(std::move(path)), work_(std::move(work)), node_(node), lock_(std::move(lock)) {
  heartbeat()(-1, "0\n");
}

std::string RunDirectory::own_file(const char* prefix) const {
  return work_ + "/" + prefix + std::to_string(node_);
}

// The last node to end removes what the run no longer needs.
RunDirectory::~RunDirectory() {
  unlink(own_file("beat-").c_str());
  try {
    if (heartbeats(work_).empty()) remove_tree(work_);
    rmdir((path_ + "/work").c_str());
  } catch (const Error& failure) {
    say(failure.what());
  }
}

// The list starts with the count of its lines, and has "LINE INDEX TEXT" for each.
void RunDirectory::write_list(const Commands& commands, const Log& log, bool again) const {
  std::string list = std::to_string(log.size() - (again ? 0 : log.successes())) + '\n';
  std::string taken_back;
  for (std::size_t i = 0; i < log.size(); ++i) {
    const Command& command = commands.all()[i];
    if (!log.is_to_run(i, again)) continue;
    if (log.has_succeeded(i)) taken_back += record_of(command, fate::to_run_again, host_name(), 0);
    list += cat(command.line, ' ', i, ' ', command.text, '\n');
  }
  write_file(work_ + "/list", list);
  if (!taken_back.empty()) write_file(path_ + "/again", taken_back);
}

// The first node writes before its second heartbeat, for which the others wait.
void RunDirectory::compare_commands(const Commands& commands) const {
  const std::string path = work_ + "/fingerprint";
  if (node_ == 0) write_file(path, commands.fingerprint());
  if (node_ == 0 || contents(path) == commands.fingerprint()) return;
  // It appears whole, or not at all.
  write_file(
      own_file("draft-"),
      host_name() +
          " and the first node have different commands, so none runs. If the script writes "
          "their file, all nodes write it at once; use `... | roster each - --log DIR` instead");
  if (rename(own_file("draft-").c_str(), (work_ + "/objection").c_str()) != 0)
    fail_with("cannot write in '" + path_ + "'", errno);
}

Text RunDirectory::objection() const { return contents(work_ + "/objection"); }

std::optional<std::int64_t> RunDirectory::missing_node(std::int64_t nodes) const {
  const List names = names_in(work_);
  for (std::int64_t node = 0; node < nodes; ++node) {
    if (!std::ranges::binary_search(names, cat("seen-", node))) return node;
  }
  return std::nullopt;
}

bool RunDirectory::begin_if_all_are_there(std::int64_t nodes) {
  const std::string mark = work_ + "/begun";
  if (node_ != 0) return contents(mark) != "";
  if (missing_node(nodes)) return false;
  // The nodes then go through an empty run, so they end together and stay in step.
  if (objection()) write_file(work_ + "/list", "0\n");
  write_file(mark, "yes\n");
  return true;
}

// It writes in place, so that it needs no more room on a disk that is full.
OutputQueue::Write RunDirectory::heartbeat() const {
  return [path = own_file("beat-")](int /*descriptor*/, std::string_view text) {
    write_all(Descriptor(open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666)).get(), text);
    return 0;
  };
}

bool RunDirectory::others_are_at_work(Console& console) {
  const std::string work = work_ + "/";
  // A full disk may refuse the new name.
  if (std::exchange(is_at_work_, false) &&
      rename(own_file("beat-").c_str(), own_file("reader-").c_str()) != 0)
    unlink(own_file("beat-").c_str());
  bool is_any_alive = false;
  for (const std::string& name : names_in(work)) {
    if (!name.starts_with("beat-")) continue;
    auto& [latest, stale_at] = others_[name];
    if (const Text beat = contents(work + name); beat != std::exchange(latest, beat))
      stale_at = after(seconds_until_node_is_lost);
    if (has_passed(stale_at)) {
      console.on_message("node " + name.substr(name.find('-') + 1) +
                         " shows no sign of life, so its lines stay unfinished");
      stale_at.reset();
    }
    is_any_alive |= stale_at.has_value();
  }
  return is_any_alive;
}

// The others wait for the first node to remove `work`, since two removals at once can both fail.
void RunDirectory::await_other_readers(EventLoop& loop) const {
  if (unlink(own_file("reader-").c_str()) != 0) return;
  const auto is_awaited = [&](const std::string& name) {
    return node_ > 0 || name.starts_with("reader-");
  };
  const Deadline end = after(seconds_for_readers);
  while (std::ranges::any_of(names_in(work_), is_awaited) && !has_passed(end)) loop.run_for(0.05);
}

}  // namespace roster::command
