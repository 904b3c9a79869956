// The event loop's queued output, against a reader that stalls.
#include <cerrno>

#include "generators.hpp"
#include "os/output_queue.hpp"
#include "os/pipes.hpp"

namespace roster::test {
namespace {

TEST(OutputQueue, KeepsOrderThroughItsOverflowFile) {
  EventLoop loop(false);
  Pipe pipe;
  OutputQueue queue(loop);
  std::string sent;
  std::string got;
  std::size_t wanted = 0;
  const PipeReader reader(
      loop, std::move(pipe.read), [&](std::string_view piece) { got += piece; },
      [&] { return wanted - got.size(); });
  for (const std::size_t mebibytes : {20, 26, 44}) {
    while (sent.size() < mebibytes << 20) {
      const std::string piece = cat(sent.size(), std::string(sent.size() % 90000, 'x'));
      queue.push(pipe.write.get(), piece);
      sent += piece;
    }
    wanted = mebibytes == 20 ? sent.size() / 2 : sent.size();
    loop.run_until([&] { return got.size() == wanted; });
  }
  loop.run_until([&] { return queue.size() == 0; });
  EXPECT_TRUE(got == sent && queue.written() == sent.size());
}

TEST(OutputQueue, CountsNothingAsWrittenAfterAnError) {
  EventLoop loop(false);
  OutputQueue queue(loop,
                    [](int descriptor, std::string_view) { return descriptor == 2 ? ENOSPC : 0; });
  for (const int descriptor : {1, 2, 1}) queue.push(descriptor, "abc");
  loop.run_until([&] { return queue.size() == 0; });
  EXPECT_EQ(std::tuple(queue.error(), queue.written(), queue.pushed()), std::tuple(ENOSPC, 3U, 9U));
}

}  // namespace
}  // namespace roster::test
