#include "world/user.hpp"

#include <fcntl.h>
#include <linux/capability.h>
#include <linux/magic.h>
#include <pthread.h>
#include <sys/auxv.h>
#include <sys/fsuid.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/vfs.h>

#include <array>
#include <cerrno>
#include <csignal>

#include "text/source.hpp"

namespace roster {
namespace {

struct Errand {
  const User& user;
  const char* path = nullptr;
  int descriptor = -1;
  int error = EPERM;
};

// The raw calls change this thread alone; libc's setgroups would change every thread.
bool become(const User& user) {
  const bool is_own = user.uid == geteuid() && user.gid == getegid();
  if (user.groups && syscall(SYS_setgroups, user.groups->size(), user.groups->data()) != 0 &&
      !is_own) {
    return false;
  }
  // These two report no failure, but tell the present value when asked again.
  setfsgid(user.gid);
  setfsuid(user.uid);
  if (static_cast<gid_t>(setfsgid(user.gid)) != user.gid ||
      static_cast<uid_t>(setfsuid(user.uid)) != user.uid) {
    return false;
  }
  __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
  std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3> none{};
  return user.uid == 0 || syscall(SYS_capset, &header, none.data()) == 0;
}

void* run_errand(void* data) {
  auto& errand = *static_cast<Errand*>(data);
  if (!become(errand.user)) return nullptr;
  errand.descriptor = open(errand.path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
  errand.error = errno;
  return nullptr;
}

// A thread of its own, so that no right has to be won back. It must handle none of the host's
// signals.
void run_in_thread(Errand& errand) {
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  pthread_t thread{};
  const int failure = pthread_create(&thread, nullptr, run_errand, &errand);
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  if (failure == 0) {
    pthread_join(thread, nullptr);
  } else {
    errand.error = failure;
  }
}

}  // namespace

std::optional<User> user_of_privileged_program() {
  if (getauxval(AT_SECURE) == 0) return std::nullopt;
  return User{getuid(), getgid()};
}

Descriptor open_as(const User& user, const std::string& path) {
  Errand errand{user, path.c_str()};
  run_in_thread(errand);
  Descriptor file(errand.descriptor);
  if (!file) throw FileError(path, errand.error);
  struct stat status{};
  struct statfs system{};
  if (fstat(file.get(), &status) != 0 || fstatfs(file.get(), &system) != 0)
    throw FileError(path, errno);
  if (!S_ISREG(status.st_mode) || system.f_type == PROC_SUPER_MAGIC) throw FileError(path, EPERM);
  return file;
}

}  // namespace roster
