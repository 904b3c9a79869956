#include "world/yaml.hpp"

#include <yaml.h>

#include <algorithm>
#include <climits>
#include <exception>
#include <set>

#include "text/coding.hpp"
#include "text/strings.hpp"

namespace roster {
namespace {

constexpr int deepest = 6;
constexpr const char* bytes_tag = "!bytes";

bool is_plain(char c) { return (c >= ' ' && c < 0x7f) || c == '\n' || c == '\t'; }

class Parser {
 public:
  explicit Parser(Source& source) : source_(source) {
    if (yaml_parser_initialize(&parser_) == 0) throw std::bad_alloc();
    yaml_parser_set_input(&parser_, feed, this);
  }
  Parser(const Parser&) = delete;
  Parser& operator=(const Parser&) = delete;
  ~Parser() {
    yaml_event_delete(&event_);
    yaml_parser_delete(&parser_);
  }

  Yaml document() {
    advance();  // the start of the stream
    if (advance() == YAML_STREAM_END_EVENT) return {};
    advance();
    Yaml root = node(0);
    advance();  // the end of the document
    if (advance() != YAML_STREAM_END_EVENT) refuse("expected one document, found a second");
    return root;
  }

 private:
  static int feed(void* data, unsigned char* buffer, std::size_t size, std::size_t* got) noexcept {
    auto* self = static_cast<Parser*>(data);
    try {
      *got = self->source_.read(reinterpret_cast<char*>(buffer), size);
      return 1;
    } catch (...) {
      self->failure_ = std::current_exception();
      return 0;
    }
  }

  yaml_event_type_t advance() {
    yaml_event_delete(&event_);
    if (yaml_parser_parse(&parser_, &event_) != 0) return event_.type;
    if (failure_) std::rethrow_exception(failure_);
    if (parser_.problem == nullptr) throw std::bad_alloc();
    const bool at_tab =
        parser_.buffer.pointer < parser_.buffer.last && *parser_.buffer.pointer == '\t';
    fail("line ", parser_.problem_mark.line + 1, ": bad YAML: ", parser_.problem,
         at_tab ? " (YAML is indented with spaces, not tabs)" : "");
  }

  [[noreturn]] void refuse(std::string_view why) const {
    fail("line ", event_.start_mark.line + 1, ": ", why);
  }

  void read_scalar(Yaml& out) const {
    const auto& scalar = event_.data.scalar;
    const std::string_view text(reinterpret_cast<const char*>(scalar.value), scalar.length);
    if (scalar.style == YAML_PLAIN_SCALAR_STYLE && (text.empty() || text == "~" || text == "null"))
      return;
    const bool bytes = scalar.tag != nullptr &&
                       std::string_view(reinterpret_cast<const char*>(scalar.tag)) == bytes_tag;
    out.kind = Yaml::Kind::text;
    out.text = bytes ? percent_decoded(text) : text;
  }

  Yaml node(int depth) {  // NOLINT(misc-no-recursion): bounded by `deepest`
    if (depth > deepest) refuse(cat("nested more deeply than the limit of ", deepest));
    Yaml out{.line = event_.start_mark.line + 1};
    if (event_.type == YAML_SCALAR_EVENT) {
      read_scalar(out);
    } else if (event_.type == YAML_SEQUENCE_START_EVENT) {
      out.kind = Yaml::Kind::list;
      while (advance() != YAML_SEQUENCE_END_EVENT) out.children.push_back(node(depth + 1));
    } else if (event_.type == YAML_MAPPING_START_EVENT) {
      out.kind = Yaml::Kind::map;
      for (std::set<std::string> seen; advance() != YAML_MAPPING_END_EVENT;) {
        std::string key = node(depth + 1).as_text();
        if (!seen.insert(key).second) refuse(cat("the key ", excerpt(key), " is given twice"));
        advance();
        out.children.push_back(node(depth + 1));
        out.children.back().key = std::move(key);
      }
    } else {
      refuse("YAML aliases are not accepted; write the value out");
    }
    return out;
  }

  Source& source_;
  yaml_parser_t parser_{};
  yaml_event_t event_{};
  std::exception_ptr failure_;
};

class Emitter {
 public:
  Emitter() {
    check(yaml_emitter_initialize(&emitter_));
    yaml_emitter_set_output(&emitter_, collect, &out_);
    yaml_emitter_set_width(&emitter_, -1);
  }
  Emitter(const Emitter&) = delete;
  Emitter& operator=(const Emitter&) = delete;
  ~Emitter() { yaml_emitter_delete(&emitter_); }

  std::string document(const Yaml& root) {
    emit(yaml_stream_start_event_initialize(&event_, YAML_UTF8_ENCODING));
    emit(yaml_document_start_event_initialize(&event_, nullptr, nullptr, nullptr, 1));
    node(root);
    emit(yaml_document_end_event_initialize(&event_, 1));
    emit(yaml_stream_end_event_initialize(&event_));
    return std::move(out_);
  }

 private:
  static int collect(void* out, unsigned char* bytes, std::size_t size) noexcept {
    try {
      static_cast<std::string*>(out)->append(reinterpret_cast<const char*>(bytes), size);
      return 1;
    } catch (...) {
      return 0;
    }
  }

  static void check(int succeeded) {
    if (succeeded == 0) throw std::bad_alloc();
  }

  void emit(int initialized) {
    check(initialized);
    check(yaml_emitter_emit(&emitter_, &event_));
  }

  // Values are quoted, so that no YAML reader takes "007" or "no" for anything but text.
  void scalar(const std::string& bytes, bool is_key) {
    const bool plain = std::all_of(bytes.begin(), bytes.end(), is_plain);
    const std::string text = plain ? bytes : percent_encoded(bytes, is_plain);
    if (text.size() > INT_MAX) fail("a file of over 2 GiB does not fit in a capture");
    yaml_scalar_style_t style = YAML_SINGLE_QUOTED_SCALAR_STYLE;
    if (text.find('\n') != std::string::npos) style = YAML_LITERAL_SCALAR_STYLE;
    if (is_key && text != "null" && text != "~") style = YAML_ANY_SCALAR_STYLE;
    const auto* tag = reinterpret_cast<const yaml_char_t*>(plain ? nullptr : bytes_tag);
    const int implicit = plain ? 1 : 0;
    emit(yaml_scalar_event_initialize(&event_, nullptr, tag,
                                      reinterpret_cast<const yaml_char_t*>(text.data()),
                                      static_cast<int>(text.size()), implicit, implicit, style));
  }

  void node(const Yaml& yaml) {  // NOLINT(misc-no-recursion): as deep as roster's own documents
    if (yaml.kind == Yaml::Kind::map) {
      emit(yaml_mapping_start_event_initialize(&event_, nullptr, nullptr, 1,
                                               YAML_BLOCK_MAPPING_STYLE));
      for (const Yaml& child : yaml.children) {
        scalar(child.key, true);
        node(child);
      }
      emit(yaml_mapping_end_event_initialize(&event_));
    } else if (yaml.kind == Yaml::Kind::list) {
      emit(yaml_sequence_start_event_initialize(&event_, nullptr, nullptr, 1,
                                                YAML_FLOW_SEQUENCE_STYLE));
      for (const Yaml& child : yaml.children) node(child);
      emit(yaml_sequence_end_event_initialize(&event_));
    } else {
      scalar(yaml.text, false);
    }
  }

  yaml_emitter_t emitter_{};
  yaml_event_t event_{};
  std::string out_;
};

}  // namespace

const Yaml* Yaml::find(std::string_view name) const {
  for (const Yaml& child : as(Kind::map)) {
    if (child.key == name) return &child;
  }
  return nullptr;
}

const std::string& Yaml::as_text() const {
  if (kind == Kind::list || kind == Kind::map) fail("line ", line, ": expected a single value");
  return text;
}

const std::vector<Yaml>& Yaml::as(Kind wanted) const {
  if (kind != wanted && kind != Kind::null) {
    fail("line ", line, ": expected ", wanted == Kind::map ? "lines of `key: value`" : "a list");
  }
  return children;
}

Yaml read_yaml(Source& source, std::string_view path) {
  try {
    return Parser(source).document();
  } catch (const FileError&) {
    throw;
  } catch (const Error& error) {
    fail(file_label(path), ", ", error.what());
  }
}

std::string write_yaml(const Yaml& document) { return Emitter().document(document); }

}  // namespace roster
