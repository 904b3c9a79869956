#include "capi/guard.hpp"

#include <array>

#include "text/suggest.hpp"

namespace roster::capi {
namespace {

// NOLINTNEXTLINE(cppcoreguidelines-avoid-non-const-global-variables): one for each thread
thread_local std::array<char, 1024> last_error;

struct Stopped {};

roster_status keep(roster_status status, std::string_view message) {
  last_error[message.copy(last_error.data(), last_error.size() - 1)] = '\0';
  return status;
}

}  // namespace

roster_status note_failure() noexcept {
  try {
    throw;
  } catch (const std::bad_alloc&) {
    return keep(ROSTER_ERROR_MEMORY, "out of memory");
  } catch (const Stopped&) {
    return keep(ROSTER_ERROR_STOPPED, "the writing was stopped");
  } catch (const UsageError& error) {
    return keep(ROSTER_ERROR_USAGE, error.what());
  } catch (const std::exception& error) {
    return keep(ROSTER_ERROR_INPUT, error.what());
  } catch (...) {
    return keep(ROSTER_ERROR_INPUT, "an unknown failure");
  }
}

void check_index(std::int64_t index, std::int64_t count, const char* what) {
  if (index < 0 || index >= count)
    fail<UsageError>("there is no ", what, ' ', index, " among ", count);
}

void copy_name(std::string_view name, char* out) {
  out[name.copy(out, ROSTER_NAME_SIZE - 1)] = '\0';
}

char* duplicate(std::string_view bytes) {
  auto* copy = static_cast<char*>(::operator new(bytes.size() + 1));
  copy[bytes.copy(copy, bytes.size())] = '\0';
  return copy;
}

std::vector<std::string_view> listed(const char* const* null_ended) {
  require(null_ended);
  std::vector<std::string_view> texts;
  for (; *null_ended != nullptr; ++null_ended) texts.emplace_back(*null_ended);
  return texts;
}

void write_to(roster_sink sink, void* data, const std::function<void(Writer&)>& write) {
  require(sink);
  Writer out([&](std::string_view piece) {
    if (!piece.empty() && call_back(sink, data, piece.data(), piece.size()) != 0) throw Stopped();
  });
  write(out);
  out.flush();
}

}  // namespace roster::capi

using namespace roster::capi;

const char* roster_version() { return ROSTER_VERSION_TEXT; }
const char* roster_last_error() { return last_error.data(); }
void roster_free(void* memory) { ::operator delete(memory); }

roster_status roster_choose(const char* what, const char* word, const char* const* choices,
                            int64_t* index) {
  return guarded([&] {
    require(what, word, index);
    *index = static_cast<int64_t>(roster::choose(what, word, listed(choices)));
  });
}
