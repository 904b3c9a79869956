#include "queue.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>

#include <algorithm>
#include <cerrno>

#include "run_directory.hpp"

namespace roster::command {
namespace {

// A batch is to last this long, so slow lines are claimed one by one, and quick ones many at once.
constexpr double seconds_of_batch = 1;
constexpr std::chrono::milliseconds until_given_back{1500};
// A node that has not given its lines back by then has been stopped or lost.
constexpr double seconds_to_wait_for_holders = 10;

double seconds_between_looks(const WorkerCounts& counts) {
  return std::min(0.002 * static_cast<double>(counts.nodes), 1.0);
}

}  // namespace

// It starts as zeros. A worker that starts after another has ended gets a new one.
struct Queue::Node {
  std::int64_t workers_attached = 0;
  std::int64_t workers_busy = 0;  // or gone
  bool has_begun = false;
  int claim_error = 0;
  Clock::time_point next_look;

  Chain chain;
  std::int64_t links_at_last_look = 0;
  Clock::time_point end_of_patience;
  Range batch;  // what has not been started of it
  bool is_holder = false;
  std::int64_t last_batch_size = 0;
  Clock::time_point last_claim;
};

// The kernel takes the lock from a worker that is killed.
class Queue::Lock {
 public:
  explicit Lock(const Descriptor& memory) : memory_(memory.get()) { flock(memory_, LOCK_EX); }
  Lock(const Lock&) = delete;
  Lock& operator=(const Lock&) = delete;
  ~Lock() { flock(memory_, LOCK_UN); }

 private:
  int memory_;
};

std::string shared_memory_name(const std::string& token, std::int64_t node) {
  return "/roster-" + token + '-' + std::to_string(node);
}

Queue::Queue(EventLoop& loop, const std::string& work, const std::string& token,
             const WorkerCounts& counts)
    : work_(work),
      memory_name_(shared_memory_name(token, counts.node)),
      counts_(counts),
      claims_(loop, work, std::to_string(counts.node) + '.' + std::to_string(getpid())) {
  refresh_names(work);
  if (!contents(work + "/begun")) {
    fail(host_name() + " does not see '" + work + "'; give --log a directory that all nodes share");
  }
  hold_ = hold_run(work + "/../..");
  write_file(cat(work, "/seen-", counts.node), "");
  memory_ = Descriptor(shm_open(memory_name_.c_str(), O_RDWR | O_CREAT, 0600));
  const int error = memory_ ? posix_fallocate(memory_.get(), 0, sizeof(Node)) : errno;
  void* shared =
      error == 0 ? mmap(nullptr, sizeof(Node), PROT_READ | PROT_WRITE, MAP_SHARED, memory_.get(), 0)
                 : MAP_FAILED;
  if (shared == MAP_FAILED) {
    shm_unlink(memory_name_.c_str());
    fail_with("the workers of " + host_name() + " cannot share memory in /dev/shm",
              error != 0 ? error : errno);
  }
  node_ = static_cast<Node*>(shared);
  const Lock lock(memory_);
  if (++node_->workers_attached == counts.on_node) shm_unlink(memory_name_.c_str());
}

Queue::~Queue() {
  munmap(node_, sizeof(Node));
  shm_unlink(memory_name_.c_str());
}

// One worker at a time looks, and less often the more nodes there are.
bool Queue::has_begun() {
  const Lock lock(memory_);
  if (!node_->has_begun && Clock::now() >= node_->next_look) {
    const Text mark = contents(work_ + "/begun");
    if (!mark) fail("the run in '" + work_ + "' ended before it began");
    node_->has_begun = !mark->empty();
    node_->next_look = after(node_->has_begun ? 0 : seconds_between_looks(counts_));
  }
  return node_->has_begun;
}

// With its newline.
std::string_view Queue::line_at(std::int64_t offset) {
  if (!list_) list_ = open_or_fail(work_ + "/list", O_RDONLY);
  for (const std::size_t bytes : {std::size_t{1} << 14, 2 * longest_command, std::size_t{0}}) {
    const std::size_t start = offset - window_start_;
    const std::size_t end = offset >= window_start_ ? window_.find('\n', start) : std::string::npos;
    if (end != std::string::npos) return std::string_view(window_).substr(start, end + 1 - start);
    window_.resize(bytes);
    window_.resize(std::max<ssize_t>(pread(list_.get(), window_.data(), bytes, offset), 0));
    window_start_ = offset;
  }
  fail("cannot read the list of lines in '" + work_ + "'");
}

std::int64_t Queue::free_workers() const { return counts_.on_node - node_->workers_busy; }

// Lines that wait on one node while another is idle lengthen the run, so batches shrink toward its
// end, until they only fill the workers that are free.
std::int64_t Queue::batch_size(std::int64_t left) const {
  const double seconds = std::chrono::duration<double>(Clock::now() - node_->last_claim).count();
  const auto by_pace =
      static_cast<std::int64_t>(static_cast<double>(node_->last_batch_size) *
                                std::min(seconds_of_batch / std::max(seconds, 1e-9), 2.0));
  const std::int64_t by_share = (left - 2 * counts_.in_all) / (4 * counts_.nodes);
  return std::clamp<std::int64_t>(std::max(std::min(by_pace, by_share), free_workers()), 1, left);
}

// On a full disk the node keeps the lines, and runs them itself.
void Queue::give_back() {
  if (!std::exchange(node_->is_holder, false)) return;
  int error = EEXIST;
  while (error == EEXIST) {
    Chain& chain = node_->chain;
    claims_.catch_up(chain);
    Unclaimed left = chain.left;
    if (node_->batch.size() > 0) left = {node_->batch, chain.links, left.holders};
    --left.holders;
    error = claims_.extend(chain, left);
  }
  if (error != 0) return;
  node_->last_batch_size = 0;
  node_->batch = {};
}

void Queue::check_batch() {
  if (!has_passed(next_check_)) return;
  next_check_.reset();
  const Lock lock(memory_);
  // Any later batch is checked by the workers that took lines from it.
  if (has_passed(node_->last_claim + until_given_back)) give_back();
}

void Queue::claim_batch() {
  Chain& chain = node_->chain;
  if (chain.links == 0) {
    std::string_view head = line_at(0);
    chain.left.next.offset = std::ssize(head);
    head.remove_suffix(1);
    chain.left.next.end = take_number(head);
  }
  for (;;) {
    claims_.catch_up(chain);
    const Range from = chain.left.next;
    if (from.size() == 0) {
      if (!node_->is_holder) return;
      give_back();
      continue;
    }
    const Range batch{from.offset, from.first, from.first + batch_size(from.size())};
    const bool is_holder =
        counts_.nodes > 1 && batch.size() > std::max<std::int64_t>(free_workers(), 1);
    Unclaimed left = chain.left;
    left.holders += (is_holder ? 1 : 0) - (node_->is_holder ? 1 : 0);
    for (; left.next.first < batch.end; ++left.next.first)
      left.next.offset += std::ssize(line_at(left.next.offset));

    const int error = claims_.extend(chain, left);
    if (error == EEXIST) continue;
    node_->claim_error = error;
    if (error != 0) return;
    node_->batch = batch;
    node_->is_holder = is_holder;
    node_->last_batch_size = batch.size();
    node_->last_claim = Clock::now();
    return;
  }
}

// Whether a worker that has found no line is to look again.
bool Queue::expects_more() {
  if (std::exchange(node_->links_at_last_look, node_->chain.links) != node_->chain.links)
    node_->end_of_patience = after(seconds_to_wait_for_holders);
  return node_->chain.left.holders > 0 && node_->claim_error == 0 &&
         Clock::now() < node_->end_of_patience;
}

QueuedLine Queue::take_from_batch() {
  std::string_view text = line_at(node_->batch.offset);
  node_->batch.offset += std::ssize(text);
  ++node_->batch.first;
  ++node_->workers_busy;
  next_check_.reset();
  if (node_->is_holder) next_check_ = node_->last_claim + until_given_back;
  text.remove_suffix(1);
  const std::int64_t number = take_number(text);
  const std::int64_t index = take_number(text);
  return {text, number, index};
}

// A worker that has given lines back always comes here again, so none is left over.
std::optional<QueuedLine> Queue::take(const std::function<bool()>& waits) {
  for (bool has_waited = false;; has_waited = true) {
    if (has_waited && !waits()) return std::nullopt;
    const Lock lock(memory_);
    if (node_->batch.size() == 0 && has_waited) {
      if (Clock::now() < node_->next_look && node_->chain.left.next.size() == 0 && expects_more())
        continue;
      node_->next_look = after(seconds_between_looks(counts_));
      claims_.refresh();
    }
    if (node_->batch.size() == 0) claim_batch();
    if (node_->batch.size() > 0) return take_from_batch();
    if (expects_more()) continue;
    ++node_->workers_busy;
    return std::nullopt;
  }
}

void Queue::finish() {
  next_check_.reset();
  const Lock lock(memory_);
  --node_->workers_busy;
}

int Queue::claim_error() const { return node_->claim_error; }

}  // namespace roster::command
