#include "world/fork_barrier.hpp"

#include <pthread.h>

namespace roster {
namespace {

// Otherwise threads whose calls overlap could keep a fork waiting for ever.
const pthread_rwlock_t unlocked = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
// NOLINTBEGIN(cppcoreguidelines-avoid-non-const-global-variables): fork handlers take no argument
pthread_rwlock_t barrier = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
thread_local bool is_delaying = false;
// NOLINTEND(cppcoreguidelines-avoid-non-const-global-variables)

void enter() {
  pthread_rwlock_rdlock(&barrier);
  is_delaying = true;
}

void leave() {
  is_delaying = false;
  pthread_rwlock_unlock(&barrier);
}

// A plugin or a signal handler that forks inside a call must not wait for itself.
void before_fork() {
  if (!is_delaying) pthread_rwlock_wrlock(&barrier);
}

void in_parent() {
  if (!is_delaying) pthread_rwlock_unlock(&barrier);
}

void in_child() {
  barrier = unlocked;
  if (is_delaying) enter();
}

[[gnu::constructor]] void watch_forks() { pthread_atfork(before_fork, in_parent, in_child); }

}  // namespace

DelayForks::DelayForks() : is_outermost_(!is_delaying) {
  if (is_outermost_) enter();
}

DelayForks::~DelayForks() {
  if (is_outermost_) leave();
}

AllowForks::AllowForks() : was_delaying_(is_delaying) {
  if (was_delaying_) leave();
}

AllowForks::~AllowForks() {
  if (was_delaying_) enter();
}

}  // namespace roster
