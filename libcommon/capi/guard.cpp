#include "capi/guard.hpp"

#include <array>

namespace roster::capi {
namespace {

// NOLINTNEXTLINE(cppcoreguidelines-avoid-non-const-global-variables): one for each thread
thread_local std::array<char, 1024> last_error;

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

}  // namespace roster::capi

const char* roster_version() { return ROSTER_VERSION_TEXT; }
const char* roster_last_error() { return roster::capi::last_error.data(); }
void roster_free(void* memory) { ::operator delete(memory); }
