// Warnings and sources, which reach only those who use the fact that they are about.
#pragma once

#include <algorithm>
#include <deque>
#include <exception>
#include <utility>

#include "text/error.hpp"
#include "text/values.hpp"

namespace roster {

struct Remarks {
  Warnings warnings;
  std::string source;  // the last one that was cited
};

class Notes {
 public:
  // The same words are kept once.
  void warn(const std::string& message) {
    const auto add = [&](auto& list) {
      if (std::find(list.begin(), list.end(), message) == list.end()) list.push_back(message);
    };
    gathering_ != nullptr ? add(gathering_->warnings) : add(issued_);
  }
  void warn(const Warnings& messages) {
    for (const std::string& message : messages) warn(message);
  }
  void cite(std::string_view source) {
    if (gathering_ != nullptr && !source.empty()) gathering_->source = source;
  }
  void repeat(const Remarks& remarks) {
    warn(remarks.warnings);
    cite(remarks.source);
  }

  // What `work` says goes into `remarks`, and no further unless it is repeated.
  template <typename Work>
  decltype(auto) gather(Remarks& remarks, const Work& work) {
    const Restore restore{gathering_, std::exchange(gathering_, &remarks)};
    return work();
  }

  // For a look at a fact that the answer does not rest on.
  template <typename Work>
  decltype(auto) quietly(const Work& work) {
    Remarks dropped;
    return gather(dropped, work);
  }

  // For the job's user. It only grows, and its texts never move.
  const std::deque<std::string>& issued() const { return issued_; }

 private:
  struct Restore {
    Remarks*& place;
    Remarks* before;
    ~Restore() { place = before; }
  };

  Remarks* gathering_ = nullptr;
  std::deque<std::string> issued_;
};

// A step that runs once. Each use gets its result or its Error, and its remarks, again.
template <typename Result>
class Once {
 public:
  template <typename Work>
  Result& get(Notes& notes, const Work& work) {
    if (!result_ && !error_) {
      remarks_ = {};
      try {
        notes.gather(remarks_, [&] { result_.emplace(work()); });
      } catch (const Error&) {
        error_ = std::current_exception();
      }
    }
    notes.repeat(remarks_);
    if (error_) std::rethrow_exception(error_);
    return *result_;
  }

  // Null unless it has run and succeeded.
  Result* result() { return result_ ? &*result_ : nullptr; }

 private:
  std::optional<Result> result_;
  std::exception_ptr error_;
  Remarks remarks_;
};

}  // namespace roster
