#include "claims.hpp"

#include <fcntl.h>

#include <array>
#include <cerrno>

namespace roster::command {
namespace {

// A link is made whole or not at all, and reads "OFFSET FIRST END AFTER HOLDERS AUTHOR".
std::string text_of(const Unclaimed& left, const std::string& author) {
  std::string text;
  for (const std::int64_t number :
       {left.next.offset, left.next.first, left.next.end, left.after, left.holders})
    text += std::to_string(number) + ' ';
  return text + author;
}

Unclaimed parse(std::string_view text) {
  return {{take_number(text), take_number(text), take_number(text)},
          take_number(text),
          take_number(text)};
}

}  // namespace

Claims::Claims(EventLoop& loop, const std::string& work, std::string author)
    : loop_(loop), directory_(work + "/claims"), author_(std::move(author)) {}

std::string Claims::path_of(std::int64_t link) const {
  return directory_ + '/' + std::to_string(link);
}

Text Claims::read(std::int64_t link) const {
  std::array<char, 128> buffer{};
  const ssize_t size = readlink(path_of(link).c_str(), buffer.data(), buffer.size());
  return size < 0 ? Text() : std::string(buffer.data(), size);
}

// NFS may be late to show it.
std::string Claims::read_existing(std::int64_t link) const {
  for (int misses = 0;; ++misses) {
    if (const Text text = read(link)) return *text;
    if (misses == 1000) fail_with("cannot read '" + path_of(link) + "'", errno);
    loop_.run_for(0.1);
    refresh();
  }
}

void Claims::refresh() const {
  const Descriptor opened(open(directory_.c_str(), O_RDONLY | O_CLOEXEC));
}

// The chain has no gaps, so steps that double and then halve find its end.
void Claims::catch_up(Chain& chain) const {
  bool is_growing = true;
  for (std::int64_t step = 1; step > 0; step = is_growing ? step * 2 : step / 2) {
    const Text text = read(chain.links + step);
    is_growing &= text.has_value();
    if (text) chain = {chain.links + step, parse(*text)};
  }
  while (chain.left.next.size() == 0 && chain.left.after > 0) {
    const Unclaimed earlier = parse(read_existing(chain.left.after));
    chain.left = {earlier.next, earlier.after, chain.left.holders};
  }
}

int Claims::extend(Chain& chain, const Unclaimed& left) const {
  const std::string own = text_of(left, author_);
  const int error = symlink(own.c_str(), path_of(chain.links + 1).c_str()) == 0 ? 0 : errno;
  if (error == ENOSPC || error == EDQUOT) return error;
  if (error != 0 && error != EEXIST) fail_with("cannot claim lines in '" + directory_ + "'", error);
  // NFS also answers EEXIST where it had to repeat a request that succeeded.
  const std::string found = error == 0 ? own : read_existing(chain.links + 1);
  chain = {chain.links + 1, parse(found)};
  return found == own ? 0 : EEXIST;
}

}  // namespace roster::command
