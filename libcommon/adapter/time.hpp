// Times as schedulers' clients print them.
#pragma once

#include <clocale>
#include <ctime>
#include <memory>

#include "text/error.hpp"
#include "text/strings.hpp"

namespace roster::plugin {

// Local time with no zone, by strptime's `format`; or Unix seconds, as a capture holds it.
inline std::int64_t parse_time(const std::string& text, const char* format) {
  if (all_digits(text)) return parse_integer(text, 0, UINT32_MAX);
  const std::unique_ptr<std::remove_pointer_t<locale_t>, void (*)(locale_t)> english(
      newlocale(LC_ALL_MASK, "C", nullptr), freelocale);
  std::tm parts{};
  parts.tm_isdst = -1;
  if (!english || strptime_l(text.c_str(), format, &parts, english.get()) == nullptr)
    fail("expected a date, found ", excerpt(text));
  return std::mktime(&parts);
}

// "[[[days:]hours:]minutes:]seconds"
inline std::int64_t parse_duration(std::string_view text) {
  const auto fields = split(text, ":");
  if (fields.empty() || fields.size() > 4) fail("expected HH:MM:SS, found ", excerpt(text));
  std::int64_t seconds = 0;
  for (std::size_t i = 0; i < fields.size(); ++i)
    seconds = seconds * (fields.size() - i == 3 ? 24 : 60) + parse_integer(fields[i], 0);
  return seconds;
}

}  // namespace roster::plugin
