#include "os/output_queue.hpp"

#include <pthread.h>
#include <semaphore.h>
#include <sys/eventfd.h>

#include <atomic>
#include <cerrno>

namespace roster {
namespace {

constexpr std::size_t chunk_bytes = 64 << 10;
constexpr std::size_t most_bytes_in_memory = 16 << 20;
// The default follows `ulimit -s`, which jobs often set to gigabytes.
constexpr std::size_t stack_bytes = 1 << 20;

}  // namespace

// The thread has the chunk from the post to `work` until it raises `done`.
struct OutputQueue::Thread {
  Write write;
  Descriptor done{eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)};
  sem_t work{};
  Chunk chunk;
  std::atomic<int> error;
  std::atomic<bool> is_dismissed;
  std::shared_ptr<Thread> self;  // for as long as it runs

  static void* run(void* data) {
    const auto own = std::move(static_cast<Thread*>(data)->self);
    while (TEMP_FAILURE_RETRY(sem_wait(&own->work)) == 0 && !own->is_dismissed) {
      own->error = own->write(own->chunk.descriptor, own->chunk.bytes);
      eventfd_write(own->done.get(), 1);
    }
    return nullptr;
  }
};

OutputQueue::OutputQueue(EventLoop& loop, Write write) : write_(std::move(write)), watchers_(loop) {
  watchers_.on_ready([this] { return is_writing_ ? thread_->done.get() : -1; }, POLLIN,
                     [this] {
                       if (eventfd_t count = 0; eventfd_read(thread_->done.get(), &count) != 0)
                         return;
                       is_writing_ = false;
                       if (const int error = thread_->error) error_ = error;
                       if (error_ == 0) written_ += thread_->chunk.bytes.size();
                       write_next();
                     });
}

OutputQueue::~OutputQueue() {
  if (!thread_) return;
  thread_->is_dismissed = true;
  sem_post(&thread_->work);
}

void OutputQueue::start_thread() {
  const auto thread = std::make_shared<Thread>();
  thread->write = std::move(write_);
  thread->self = thread;
  sem_init(&thread->work, 0, 0);
  pthread_attr_t options;
  pthread_attr_init(&options);
  pthread_attr_setstacksize(&options, stack_bytes);
  pthread_attr_setdetachstate(&options, PTHREAD_CREATE_DETACHED);
  pthread_t id{};
  error_ = thread->done ? pthread_create(&id, &options, Thread::run, thread.get()) : EMFILE;
  pthread_attr_destroy(&options);
  if (error_ != 0) thread->self.reset();
  thread_ = thread;
}

void OutputQueue::push(int descriptor, std::string_view bytes) {
  pushed_ += bytes.size();
  if (error_ != 0 || bytes.empty()) return;
  if (!thread_) start_thread();
  const bool overflows = size() > most_bytes_in_memory && !chunks_.empty();
  // A chunk is all in memory, or all in the file.
  const auto has_room = [&](const Chunk& last) {
    const std::size_t used = overflows ? last.bytes_in_file : last.bytes.size();
    return last.descriptor == descriptor && used > 0 && used < chunk_bytes;
  };
  if (chunks_.empty() || !has_room(chunks_.back())) chunks_.push_back({descriptor});
  if (overflows) {
    if (!overflow_) overflow_.reset(std::tmpfile());
    error_ = overflow_ ? write_all(fileno(overflow_.get()), bytes) : errno;
    chunks_.back().bytes_in_file += bytes.size();
  } else {
    chunks_.back().bytes += bytes;
  }
  write_next();
}

void OutputQueue::write_next() {
  if (is_writing_ || chunks_.empty() || error_ != 0) return;
  Chunk& chunk = thread_->chunk = std::move(chunks_.front());
  chunks_.pop_front();
  if (const std::size_t size = chunk.bytes_in_file) {
    chunk.bytes.resize(size);
    if (std::cmp_not_equal(pread(fileno(overflow_.get()), chunk.bytes.data(), size, overflow_read_),
                           size))
      error_ = EIO;
    overflow_read_ += static_cast<off_t>(size);
  }
  if (chunks_.empty()) {
    overflow_.reset();
    overflow_read_ = 0;
  }
  is_writing_ = error_ == 0;
  if (is_writing_) sem_post(&thread_->work);
}

}  // namespace roster
