#include "world/live.hpp"

#include <arpa/inet.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <ctime>

#include "world/client.hpp"

namespace roster {
namespace {

// Opening a file again takes nothing from its other readers, but reading a stream does.
bool is_own_input_stream(int descriptor) {
  struct stat file{};
  struct stat input{};
  if (fstat(descriptor, &file) != 0 || S_ISREG(file.st_mode)) return false;
  const bool is_stream =
      S_ISFIFO(file.st_mode) || S_ISSOCK(file.st_mode) || isatty(descriptor) != 0;
  return is_stream && descriptor != STDIN_FILENO && fstat(STDIN_FILENO, &input) == 0 &&
         file.st_dev == input.st_dev && file.st_ino == input.st_ino;
}

std::string spell(const sockaddr& address) {
  std::array<char, INET6_ADDRSTRLEN> text{};
  const void* bytes = &reinterpret_cast<const sockaddr_in&>(address).sin_addr;
  if (address.sa_family == AF_INET6)
    bytes = &reinterpret_cast<const sockaddr_in6&>(address).sin6_addr;
  inet_ntop(address.sa_family, bytes, text.data(), text.size());
  return text.data();
}

std::vector<Interface> interfaces_with(unsigned flags) {
  ifaddrs* first = nullptr;
  if (getifaddrs(&first) != 0) return {};
  const std::unique_ptr<ifaddrs, decltype(&freeifaddrs)> owner(first, freeifaddrs);
  std::vector<Interface> found;
  for (const ifaddrs* entry = first; entry != nullptr; entry = entry->ifa_next) {
    const sockaddr* address = entry->ifa_addr;
    if (address == nullptr || (entry->ifa_flags & flags) != flags) continue;
    if (address->sa_family == AF_INET || address->sa_family == AF_INET6)
      found.push_back({entry->ifa_name, spell(*address)});
  }
  return found;
}

// mpirun and Python open the job several times. The list has no lock that a fork could inherit.
std::optional<Reply> once_in_this_process(std::string key, const auto& run) {
  struct Asked {
    std::string key;
    std::optional<Reply> reply;
    const Asked* earlier;
  };
  static std::atomic<const Asked*> latest;
  for (const Asked* asked = latest; asked != nullptr; asked = asked->earlier) {
    if (asked->key == key) return asked->reply;
  }
  auto reply = run();
  if (!reply) return reply;
  auto* asked = new Asked{std::move(key), reply, latest};
  while (!latest.compare_exchange_weak(asked->earlier, asked)) {
  }
  return reply;
}

}  // namespace

LiveWorld::LiveWorld(const EnvironmentCopy& environment, std::optional<User> user)
    : user_(user ? std::move(user) : user_of_privileged_program()),
      is_own_environment_(!environment) {
  if (environment) entries_.assign(environment->begin(), environment->end());
  for (char** entry = environ; !environment && entry != nullptr && *entry != nullptr; ++entry)
    entries_.emplace_back(*entry);
  std::size_t bytes = 0;
  for (const std::string_view entry : entries_) bytes += entry.size() + 1;
  environment_.reserve(bytes);
  for (std::string_view& entry : entries_) {
    const std::size_t start = environment_.size();
    environment_.append(entry) += '\0';
    entry = std::string_view(environment_).substr(start, entry.size());
  }
}

const char* LiveWorld::variable(const std::string& name) {
  for (const std::string_view entry : entries_) {
    if (entry.size() > name.size() && entry[name.size()] == '=' && entry.starts_with(name)) {
      return entry.data() + name.size() + 1;
    }
  }
  return nullptr;
}

std::unique_ptr<Source> LiveWorld::open(const std::string& path, NamedBy by) {
  if (path == "-" && by == NamedBy::caller) return open_standard_input();
  if (path == "-") throw FileError(path, ESPIPE);
  Descriptor file = user_ ? open_as(*user_, path) : open_for_reading(path);
  if (by != NamedBy::caller && is_own_input_stream(file.get())) throw FileError(path, ESPIPE);
  return read_from(std::move(file), path);
}

std::optional<Reply> LiveWorld::ask(const Question& question) {
  if (user_) return std::nullopt;
  const std::string line = question.line();
  if (const auto known = replies_.find(line); known != replies_.end()) return known->second;
  // A server that hangs is waited for only once.
  if (question.calls_server && unanswered_)
    return Reply{.failure =
                     cat("was not run, since `", printable(*unanswered_), "` gave no answer")};
  const auto run = [&] { return run_client(question, entries_); };
  // A daemon that reads other processes' jobs must not keep their replies.
  const auto& reply = replies_[line] =
      is_own_environment_ ? once_in_this_process(environment_ + line, run) : run();
  if (question.calls_server && reply && reply->timed_out) unanswered_ = line;
  return reply;
}

std::string LiveWorld::hostname() {
  utsname system{};
  uname(&system);
  return system.nodename;
}

std::vector<std::string> LiveWorld::addresses() {
  std::vector<std::string> addresses;
  for (Interface& each : interfaces_with(0)) addresses.push_back(std::move(each.address));
  return addresses;
}

std::vector<Interface> LiveWorld::interfaces() { return interfaces_with(IFF_UP); }

std::int64_t LiveWorld::now() { return std::time(nullptr); }

// hwloc takes plugin paths and files from the process's environment, whoever wrote that.
Hardware& LiveWorld::hardware() {
  if (!user_ || !(is_own_environment_ || user_of_privileged_program())) return hardware_;
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    if (std::string_view(*entry).starts_with("HWLOC_"))
      fail("a program that acts for another user does not accept HWLOC_* variables; unset them");
  }
  return hardware_;
}

}  // namespace roster
