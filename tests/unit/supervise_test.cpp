// The parts of a launch that make no system call, with a clock that the tests move.
#include <csignal>

#include "generators.hpp"
#include "supervise/shutdown.hpp"
#include "supervise/signal_route.hpp"
#include "text/signals.hpp"

namespace roster::test {
namespace {

using namespace command;
using Kind = Event::Kind;

Time at(double seconds) { return after(1000 + seconds, Time()); }

struct Heard {
  std::vector<Event> events;
  std::string text;
  std::vector<std::int64_t> losses;
};

Heard decode(std::string_view stream, std::size_t bytes_at_once) {
  Heard heard;
  EventDecoder decoder("token", {[&](const Event& event) { heard.events.push_back(event); },
                                 [&](std::string_view text) { heard.text += text; },
                                 [&](std::int64_t rank) { heard.losses.push_back(rank); }});
  for (std::size_t start = 0; start < stream.size(); start += bytes_at_once)
    decoder.take(stream.substr(start, bytes_at_once));
  decoder.take({});
  return heard;
}

PROPERTY(Events, SurviveBeingMixedByLinesAndReadInAnyPieces) {
  std::array<std::vector<Event>, 3> sent;
  std::array<std::string, 3> lines;
  for (int rank = 0; rank < 3; ++rank) {
    EventEncoder encoder("token", rank);
    for (int left = pick(0, 4); left > 0; --left) {
      std::string data;
      for (int pieces = one_of({0, 1, 9, 900}); pieces > 0; --pieces)
        data += one_of<std::string>({"a", "\n", "%", "\x1etoken", "\xff", std::string(1, '\0')});
      lines[rank] +=
          encoder.encode(Kind::output, sent[rank].emplace_back(Kind::output, rank, data).data);
    }
  }
  std::string stream;
  std::string text;
  while (!(lines[0] + lines[1] + lines[2]).empty()) {
    std::string& own = lines[pick(0, 2)];
    const std::size_t size = own.find('\n') + 1;
    RC_ASSERT(size <= EventEncoder::longest_line);
    const auto noise =
        one_of<std::string>({"", "half a line", "line\n", "\x1etoke.", "\x1eother 1\n"});
    stream += own.substr(0, size) + noise;
    text += noise;
    own.erase(0, size);
  }
  const Heard heard = decode(stream, one_of({1, 7, 4096}));
  std::array<std::vector<Event>, 3> got;
  for (const Event& event : heard.events) got.at(event.rank).push_back(event);
  RC_ASSERT(got == sent && heard.text == text && heard.losses.empty());
}

PROPERTY(Events, ResultNeverFollowsOutputThatWasDamaged) {
  EventEncoder encoder("token", 4);
  std::string output = encoder.encode(Kind::output, std::string(pick(1, 3000), 'x'));
  output.erase(pick(7, static_cast<int>(output.size()) - 2), pick(1, 1000));
  std::string stream = output + encoder.encode(Kind::result, "done");
  const Heard heard = decode(stream += encoder.encode(Kind::ended, "end"), 100);
  RC_ASSERT(heard.events.size() == 1 && heard.events[0].kind == Kind::ended);
  RC_ASSERT(heard.losses == std::vector<std::int64_t>{4});
}

TEST(Events, LostReceiptIsNoLoss) {
  EventEncoder encoder("token", 0);
  encoder.encode(Kind::signalled, "");
  const Heard heard = decode(encoder.encode(Kind::result, "done"), 100);
  EXPECT_TRUE(heard.losses.empty() && heard.events.size() == 1);
}

class ShutdownTest : public testing::Test {
 protected:
  // What it has done by this time, since the last call.
  std::string done_by(double seconds) {
    while (has_passed(shutdown.next(), at(seconds))) shutdown.advance(*shutdown.next());
    return join(std::exchange(steps, {}), " ");
  }

  List steps;
  Shutdown shutdown{
      Timeouts(30),
      {[this](int signal) { steps.emplace_back(signal_name(signal)); },
       [this] { steps.emplace_back("abort"); }, [this] { steps.emplace_back("kill"); }}};
};

TEST_F(ShutdownTest, TasksHaveTheirGraceBeforeTheLauncherIsTold) {
  shutdown.request(SIGHUP, at(0));
  shutdown.fail(at(1));
  shutdown.request(SIGTERM, at(20));
  EXPECT_EQ(done_by(37), "SIGHUP SIGTERM");
  EXPECT_EQ(done_by(38), "abort");
  shutdown.request(SIGUSR1, at(39));
  EXPECT_EQ(done_by(41), "");
  EXPECT_EQ(done_by(1000), "kill");
  EXPECT_EQ(shutdown.requested_by(), SIGHUP);
}

TEST_F(ShutdownTest, CheckpointSignalEndsNothing) {
  shutdown.request(SIGUSR1, at(0));
  shutdown.repeat_request();
  EXPECT_EQ(done_by(1000), "SIGUSR1");
  EXPECT_FALSE(shutdown.is_ending());
}

TEST_F(ShutdownTest, FailureAsksOnceAndAlsoTheLateTasks) {
  shutdown.fail(at(0));
  shutdown.fail(at(1));
  EXPECT_EQ(done_by(2), "SIGTERM");
  shutdown.repeat_request();
  shutdown.release();
  shutdown.release();
  EXPECT_EQ(done_by(3), "SIGTERM SIGCONT");
  EXPECT_EQ(shutdown.requested_by(), 0);
}

TEST_F(ShutdownTest, SecondInterruptDoesNotWait) {
  shutdown.request(SIGINT, at(0));
  EXPECT_EQ(done_by(1), "SIGINT");
  shutdown.request(SIGINT, at(1));
  EXPECT_EQ(done_by(1), "SIGINT abort");
}

TEST_F(ShutdownTest, SchedulerSetsTheGraceWhoeverAskedFirst) {
  shutdown.request(SIGTERM, at(0));
  shutdown.leave_to_scheduler();
  shutdown.request(SIGTERM, at(1));
  shutdown.fail(at(2));
  EXPECT_EQ(done_by(1000), "SIGTERM SIGTERM");
  shutdown.request(SIGKILL, at(1000));
  EXPECT_EQ(done_by(1007), "SIGTERM abort kill");
}

TEST_F(ShutdownTest, LaunchThatNobodyWaitsForEndsSoon) {
  shutdown.request(SIGTERM, at(0));
  shutdown.request(SIGKILL, at(1));
  EXPECT_EQ(done_by(8), "SIGTERM SIGTERM abort kill");
}

// Two tasks behind a command such as scancel, or behind a launcher that forwards signals.
class Tasks {
 public:
  explicit Tasks(const TaskOptions& options)
      : decoders_(2, SignalDecoder(options)),
        route(options,
              {[this](int carrier) { return has_command && (carriers.push_back(carrier), true); },
               [this](int carrier) { forwarded.push_back(carrier); },
               [this](int signal, const Ids& ranks, const std::string& cause) {
                 reports.push_back(cat(signal_name(signal), ' ', format_ids(ranks), ' ', cause));
               }}) {
    for (const int rank : {0, 1}) route.note_start(rank);
  }

  void deliver(int carrier, int rank) {
    const int meant = decoders_[rank].take(carrier, true, now);
    if (meant != 0) got[rank].push_back(meant);
    route.note_receipt(rank, {carrier, meant}, now);
  }

  // `command` gets each run's carrier, and returns its failure.
  void run_for(double seconds, const std::function<Text(int)>& command) {
    const Time end = after(seconds, now);
    for (std::size_t served = carriers.size(); has_passed(route.next(), end);) {
      route.advance(now = std::max(now, *route.next()));
      for (; served < carriers.size(); ++served)
        route.note_command_end(command(carriers[served]), now);
    }
  }

 private:
  std::vector<SignalDecoder> decoders_;

 public:
  Time now = at(0);
  bool has_command = true;
  std::vector<int> carriers;
  std::vector<int> forwarded;
  std::array<std::vector<int>, 2> got;
  List reports;
  SignalRoute route;
};

TaskOptions by_command() { return {.size = 2, .event_token = "token", .signals_by_command = true}; }

PROPERTY(SignalRoute, EachSignalArrivesOnceThoughTheCommandFailsBeforeOrAfterSending) {
  Tasks tasks(by_command());
  std::vector<int> wanted;
  for (int left = pick(0, 4); left > 0; --left) wanted.push_back(one_of({SIGUSR1, SIGUSR2}));
  wanted.push_back(one_of({SIGTERM, SIGINT, SIGHUP}));
  for (const int signal : wanted) tasks.route.add(signal, tasks.now);
  int failures = 0;
  tasks.run_for(1000, [&](int carrier) {
    RC_ASSERT(carrier == SIGWINCH || carrier == SIGURG || carrier == SIGCHLD);
    failures = failures < 3 && pick(0, 1) == 0 ? failures + 1 : 0;
    const int reached = failures > 0 ? pick(0, 2) : 2;
    for (int rank = 0; rank < reached; ++rank) tasks.deliver(carrier, rank);
    return failures > 0 ? Text("busy") : Text();
  });
  RC_ASSERT(tasks.got[0] == wanted && tasks.got[1] == wanted);
  RC_ASSERT(tasks.reports.empty() && tasks.forwarded.empty());
}

TEST(SignalRoute, SilentTaskIsNamedAndHoldsUpNoOther) {
  Tasks tasks(by_command());
  tasks.route.add(SIGTERM, tasks.now);
  tasks.run_for(15, [&](int carrier) { return tasks.deliver(carrier, 0), Text(); });
  EXPECT_EQ(tasks.got[0], std::vector{SIGTERM});
  EXPECT_EQ(tasks.reports, List{"SIGTERM 1 "});
}

TEST(SignalRoute, CommandThatKeepsFailingIsReported) {
  Tasks tasks(by_command());
  for (const int signal : {SIGUSR1, SIGTERM}) tasks.route.add(signal, tasks.now);
  tasks.run_for(13, [](int) { return "busy"; });
  EXPECT_EQ(tasks.forwarded, std::vector{SIGUSR1});
  for (const int rank : {0, 1}) tasks.deliver(SIGUSR1, rank);
  tasks.run_for(100, [](int) { return "busy"; });
  EXPECT_EQ(tasks.reports, (List{"SIGUSR1 0-1 busy", "SIGTERM 0-1 busy"}));
  // The launcher would kill the tasks.
  EXPECT_TRUE(tasks.route.is_busy() && tasks.forwarded.size() == 1);
}

TEST(SignalRoute, SchedulersOwnSignalMakesOursNeedless) {
  Tasks tasks(by_command());
  tasks.route.add(SIGTERM, tasks.now);
  tasks.run_for(1, [](int) { return "the job is completing"; });
  for (const int rank : {0, 1}) tasks.deliver(SIGTERM, rank);
  tasks.run_for(100, [](int) { return "the job is completing"; });
  EXPECT_TRUE(tasks.reports.empty() && !tasks.route.is_busy());
}

TEST(SignalRoute, LauncherGetsTheSignalIfThereIsNoCommand) {
  Tasks tasks(by_command());
  tasks.has_command = false;
  tasks.route.add(SIGUSR2, tasks.now);
  tasks.route.advance(tasks.now);
  EXPECT_EQ(tasks.forwarded, std::vector{SIGUSR2});
}

TEST(SignalRoute, NextCarrierWaitsUntilAllHaveTheLast) {
  Tasks tasks({.size = 2,
               .event_token = "token",
               .signal_routes = {{SIGINT, {SIGQUIT, SIGQUIT, SIGTERM}}}});
  tasks.route.add(SIGINT, tasks.now);
  for (std::size_t sent = 1; sent <= 3; ++sent) {
    for (const int rank : {0, 1}) {
      tasks.route.advance(tasks.now);
      ASSERT_EQ(tasks.forwarded.size(), sent);
      tasks.deliver(tasks.forwarded.back(), rank);
    }
  }
  EXPECT_EQ(tasks.got[1], std::vector{SIGINT});
}

TEST(SignalRoute, WaitsAWhileForTasksThatHaveNotStarted) {
  Tasks tasks({.size = 3, .event_token = "token"});
  tasks.route.add(SIGUSR1, tasks.now);
  tasks.route.advance(at(9));
  EXPECT_TRUE(tasks.forwarded.empty());
  tasks.route.advance(at(10));
  EXPECT_EQ(tasks.forwarded, std::vector{SIGUSR1});
}

TEST(SignalDecoder, SchedulersSignalInTheMiddleOfARouteChangesNeither) {
  SignalDecoder decoder(by_command());
  decoder.take(SIGWINCH, true, at(0));
  EXPECT_EQ(decoder.take(SIGTERM, true, at(0)), SIGTERM);
  decoder.take(SIGURG, true, at(0));
  EXPECT_EQ(decoder.take(SIGCHLD, true, at(0)), SIGUSR2);
}

TEST(SignalDecoder, GuessesNothing) {
  SignalDecoder decoder(by_command());
  EXPECT_EQ(decoder.take(SIGURG, true, at(0)), SIGURG);
  decoder.take(SIGWINCH, true, at(0));
  EXPECT_EQ(decoder.take(SIGCHLD, false, at(0)), 0);
  decoder.take(SIGWINCH, true, at(1));
  EXPECT_EQ(decoder.take(SIGCHLD, true, at(100)), 0);
}

}  // namespace
}  // namespace roster::test
