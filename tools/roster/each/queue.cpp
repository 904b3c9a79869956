#include "queue.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <system_error>

#include "../session.hpp"
#include "run_directory.hpp"

namespace roster::command {
namespace {

// A batch is to last this long, so slow lines are claimed one by one, and quick ones many at once.
constexpr double seconds_of_batch = 1;
constexpr double seconds_between_syncs = 1;
// What a record has beyond its line of the list, at most.
constexpr std::int64_t bytes_around_command = 128;

}  // namespace

// It starts as zeros. A worker that starts after another has ended gets a new one, and finds all
// lines claimed.
struct Queue::Node {
  std::int64_t workers_attached = 0;
  std::int64_t workers_busy = 0;
  bool has_begun = false;
  bool has_torn_record = false;
  bool has_given_up = false;
  Clock::time_point next_look;
  Clock::time_point next_sync;

  std::int64_t claims_known = 0;
  Position end_of_claims;
  std::int64_t next_offset = 0;  // of this node's batch, up to `batch_end`
  std::int64_t batch_end = 0;
  std::int64_t last_batch_size = 0;
  Clock::time_point last_claim;
  std::int64_t bytes_reserved = 0;
};

// The kernel takes the lock from a worker that is killed.
class Queue::Turn {
 public:
  explicit Turn(const Fd& memory) : memory_(memory.get()) { flock(memory_, LOCK_EX); }
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  ~Turn() { flock(memory_, LOCK_UN); }

 private:
  int memory_;
};

std::string shared_memory_name(const std::string& token, std::int64_t node) {
  return "/roster-" + token + '-' + std::to_string(node);
}

Queue::Queue(const std::string& run, const std::string& token, const Crew& crew)
    : run_(run),
      memory_name_(shared_memory_name(token, crew.node)),
      crew_(crew),
      name_(std::to_string(crew.node) + '.' + std::to_string(getpid())) {
  if (!contents(run + "/work/begun")) {
    throw Failure(bad_input, host_name() + " does not see '" + run +
                                 "'; give --log a directory that all nodes share");
  }
  hold_ = hold_run(run);
  results_ =
      open_or_fail(run + "/node-" + std::to_string(crew.node), O_WRONLY | O_CREAT | O_APPEND);
  memory_ = Fd(shm_open(memory_name_.c_str(), O_RDWR | O_CREAT, 0600));
  const int error = memory_ ? posix_fallocate(memory_.get(), 0, sizeof(Node)) : errno;
  void* shared =
      error == 0 ? mmap(nullptr, sizeof(Node), PROT_READ | PROT_WRITE, MAP_SHARED, memory_.get(), 0)
                 : MAP_FAILED;
  if (shared == MAP_FAILED) {
    shm_unlink(memory_name_.c_str());
    fail_with(bad_input, "the workers of " + host_name() + " cannot share memory in /dev/shm",
              error != 0 ? error : errno);
  }
  node_ = static_cast<Node*>(shared);
  const Turn turn(memory_);
  if (++node_->workers_attached == crew.on_node) shm_unlink(memory_name_.c_str());
}

Queue::~Queue() {
  munmap(node_, sizeof(Node));
  shm_unlink(memory_name_.c_str());
}

// One worker at a time looks, and less often the more nodes there are.
bool Queue::has_begun() {
  const Turn turn(memory_);
  if (!node_->has_begun && Clock::now() >= node_->next_look) {
    const Text mark = contents(run_ + "/work/begun");
    if (!mark) throw Failure(bad_input, "the run in '" + run_ + "' ended before it began");
    node_->has_begun = !mark->empty();
    node_->next_look = after(std::min(0.002 * static_cast<double>(crew_.nodes), 1.0));
  }
  return node_->has_begun;
}

// With its newline.
std::string_view Queue::line_at(std::int64_t offset) {
  if (!list_) list_ = open_or_fail(run_ + "/work/list", O_RDONLY);
  for (const std::size_t bytes : {std::size_t{1} << 14, 2 * longest_command, std::size_t{0}}) {
    const std::size_t start = offset - window_start_;
    const std::size_t end = offset >= window_start_ ? window_.find('\n', start) : std::string::npos;
    if (end != std::string::npos) return std::string_view(window_).substr(start, end + 1 - start);
    window_.resize(bytes);
    window_.resize(std::max<ssize_t>(pread(list_.get(), window_.data(), bytes, offset), 0));
    window_start_ = offset;
  }
  throw Failure(bad_input, "cannot read the list of lines in '" + run_ + "'");
}

std::string Queue::claim_path(std::int64_t number) const {
  return run_ + "/work/claims/" + std::to_string(number);
}

// A claim is a symbolic link, which is made whole or not at all. It reaches from the end of the one
// before it to "OFFSET LINES WORKER".
std::optional<Queue::Position> Queue::end_of_claim(std::int64_t number, bool* is_own) const {
  std::array<char, 96> buffer{};
  const ssize_t size = readlink(claim_path(number).c_str(), buffer.data(), buffer.size());
  if (size < 0) return std::nullopt;
  std::string_view text(buffer.data(), size);
  const Position end{take_number(text), take_number(text)};
  if (is_own != nullptr) *is_own = text == name_;
  return end;
}

// Claims have no gaps, so steps that double and then halve find the last.
void Queue::skip_others_claims() {
  bool is_growing = true;
  for (std::int64_t step = 1; step > 0 && crew_.nodes > 1;
       step = is_growing ? step * 2 : step / 2) {
    const auto end = end_of_claim(node_->claims_known + step - 1);
    is_growing &= end.has_value();
    if (!end) continue;
    node_->claims_known += step;
    node_->end_of_claims = *end;
  }
}

// Lines that wait on one node while another is idle lengthen the run, so batches shrink toward its
// end, until they only fill the workers that are free.
std::int64_t Queue::batch_size(std::int64_t left) const {
  const double seconds = std::chrono::duration<double>(Clock::now() - node_->last_claim).count();
  const auto by_pace =
      static_cast<std::int64_t>(static_cast<double>(node_->last_batch_size) *
                                std::min(seconds_of_batch / std::max(seconds, 1e-9), 2.0));
  const std::int64_t by_share = (left - 2 * crew_.in_all) / (4 * crew_.nodes);
  const std::int64_t free_workers = crew_.on_node - node_->workers_busy;
  return std::clamp<std::int64_t>(std::max(std::min(by_pace, by_share), free_workers), 1, left);
}

// The lines that are running have their room, and may finish.
bool Queue::give_up(int error) {
  if (!std::exchange(node_->has_given_up, true))
    say("there is no room for more results in '" + run_ + "' (" +
        std::generic_category().message(error) + "), so " + host_name() + " starts no more lines");
  return false;
}

bool Queue::claim_batch() {
  std::string_view head = line_at(0);
  if (node_->claims_known == 0) node_->end_of_claims = {std::ssize(head), 0};
  head.remove_suffix(1);
  const std::int64_t total = take_number(head);
  for (int misses = 0; node_->end_of_claims.lines < total;) {
    skip_others_claims();
    const Position start = node_->end_of_claims;
    if (start.lines == total) break;
    Position end{start.offset, start.lines + batch_size(total - start.lines)};
    for (std::int64_t line = start.lines; line < end.lines; ++line)
      end.offset += std::ssize(line_at(end.offset));

    // A line must not start unless there is room to record it. Not every file system can promise
    // that.
    const std::int64_t bytes =
        end.offset - start.offset + (end.lines - start.lines) * bytes_around_command;
    if (fallocate(results_.get(), FALLOC_FL_KEEP_SIZE, node_->bytes_reserved, bytes) != 0 &&
        (errno == ENOSPC || errno == EDQUOT || errno == EFBIG))
      return give_up(errno);

    const std::string claim =
        std::to_string(end.offset) + ' ' + std::to_string(end.lines) + ' ' + name_;
    bool is_own = symlink(claim.c_str(), claim_path(node_->claims_known).c_str()) == 0;
    if (!is_own && (errno == ENOSPC || errno == EDQUOT)) return give_up(errno);
    if (!is_own && errno != EEXIST)
      fail_with(bad_input, "cannot claim lines in '" + run_ + "'", errno);
    // NFS also answers so where it had to repeat a request that succeeded.
    const auto found = is_own ? end : end_of_claim(node_->claims_known, &is_own);
    if (!found && ++misses > 1000)
      fail_with(bad_input, "cannot read a claim in '" + run_ + "'", errno);
    if (!found) poll(nullptr, 0, 100);
    if (!found) continue;
    ++node_->claims_known;
    node_->end_of_claims = *found;
    if (!is_own || found->offset != end.offset) continue;
    node_->next_offset = start.offset;
    node_->batch_end = end.offset;
    node_->last_batch_size = end.lines - start.lines;
    node_->last_claim = Clock::now();
    node_->bytes_reserved += bytes;
    return true;
  }
  return false;
}

std::optional<Command> Queue::take() {
  const Turn turn(memory_);
  if (node_->next_offset == node_->batch_end && !claim_batch()) return std::nullopt;
  std::string_view text = line_at(node_->next_offset);
  node_->next_offset += std::ssize(text);
  ++node_->workers_busy;
  text.remove_suffix(1);
  const auto line = static_cast<std::uint32_t>(take_number(text));
  const auto copy = static_cast<std::uint32_t>(take_number(text));
  return Command{text, line, copy};
}

// Only this node writes its file, since appends from several are not atomic on NFS.
void Queue::finish(const std::string& record) {
  int error = 0;
  bool syncs = false;
  {
    const Turn turn(memory_);
    --node_->workers_busy;
    const bool follows_torn_record = std::exchange(node_->has_torn_record, true);
    error = write_all(results_.get(), follows_torn_record ? '\n' + record : record);
    node_->has_torn_record = error != 0;
    syncs = Clock::now() >= node_->next_sync;
    if (syncs) node_->next_sync = after(seconds_between_syncs);
  }
  if (error == 0 && syncs && fdatasync(results_.get()) != 0 && errno != EINVAL) error = errno;
  if (error != 0) fail_with(bad_input, "cannot record a result in '" + run_ + "'", error);
}

}  // namespace roster::command
