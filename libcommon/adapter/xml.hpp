// The flat XML that qstat prints, in which no text holds a "<".
#pragma once

#include <string>

#include "text/strings.hpp"

namespace roster::plugin {

// The text of the first element that begins with `start`; empty if there is none.
inline std::string element(std::string_view xml, std::string_view start) {
  const std::size_t at = xml.find(start);
  return std::string(
      at == std::string_view::npos ? "" : cut(cut(xml.substr(at), '>').second, '<').first);
}

// All between <name> and </name>.
inline std::string_view inside(std::string_view xml, const std::string& name) {
  const std::size_t at = xml.find('<' + name + '>');
  if (at == std::string_view::npos) return {};
  xml.remove_prefix(at + name.size() + 2);
  return xml.substr(0, xml.find("</" + name + '>'));
}

}  // namespace roster::plugin
