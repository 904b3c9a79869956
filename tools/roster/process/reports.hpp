// What the tasks tell `roster run`. Standard error is the one way back that every launcher has, so
// a report is a line there that starts with a control character and the launch's token.
#pragma once

#include <functional>
#include <string_view>

#include "system.hpp"

namespace roster::command {

inline constexpr char report_mark = '\x1e';

struct Report {
  enum class Kind : char {
    started = 's',  // the text is the id of the launcher's step
    warning = 'w',
    input_taken = 'i',  // so many bytes
    ended = 'e',
    // Pieces of a labelled line, and its last piece.
    output = 'o',
    output_end = 'O',
    errors = 'r',
    errors_end = 'R',
  };
  Kind kind;
  std::int64_t rank;
  std::string_view text;
};

// The text of a report that a task has ended.
struct Ending {
  int status = 0;
  bool was_asked = false;  // a signal told it to end, so it is not to blame
  bool waits = false;      // for the release, as described in task.cpp
  std::string message;

  std::string text() const;
  static Ending parse(std::string_view text);
};

// The signal that lets a waiting task's process go, once every task has ended. It harms no task.
inline constexpr int release_signal = SIGCONT;

class ReportWriter {
 public:
  // Launchers pass on a line whole only if it is short.
  static constexpr std::size_t most_text_bytes = 900;

  // With `shares_stream`, no launcher stands between this process and the reader.
  ReportWriter(std::string token, std::int64_t rank, bool shares_stream)
      : token_(std::move(token)), rank_(rank), shares_stream_(shares_stream) {}

  // The text is cut to size, and has no newline.
  void add(Report::Kind kind, std::string_view text);
  void flush();
  void send(Report::Kind kind, std::string_view text);

 private:
  std::string token_;
  std::int64_t rank_;
  bool shares_stream_;
  std::string waiting_;
};

class ReportReader {
 public:
  explicit ReportReader(const std::string& token) : start_(report_mark + token) {}

  // Takes the reports and the other text off the front of `bytes`, in their order. What may be the
  // start of a report stays.
  void take(std::string& bytes, const std::function<void(const Report&)>& use,
            const std::function<void(std::string_view)>& pass_on) const;

 private:
  std::string start_;
};

// How a signal gets through a launcher that would otherwise act on it, or drop it.
class Routes {
 public:
  explicit Routes(const SignalRoutes& routes) : routes_(routes.begin(), routes.end()) {}

  std::vector<int> carriers_of(int signal) const;
  // The signal that is meant, or 0 if this is only the first of two carriers.
  int receive(int carrier);

 private:
  std::vector<std::pair<int, std::vector<int>>> routes_;
  std::vector<int> received_;
};

}  // namespace roster::command
