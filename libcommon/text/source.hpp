// Bytes that arrive in pieces: from a file, from memory, or through a plugin's host.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "text/descriptor.hpp"
#include "text/error.hpp"

namespace roster {

// A file could not be opened or read; `code` is the errno value.
class FileError : public Error {
 public:
  FileError(std::string_view path, int code);
  int code() const { return code_; }

 private:
  int code_;
};

class Source {
 public:
  Source() = default;
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;
  virtual ~Source() = default;

  // Returns how many bytes it stored, 0 at the end.
  virtual std::size_t read(char* buffer, std::size_t capacity) = 0;
};

// With this process's own rights. A path that comes from outside goes through World::open.
Descriptor open_for_reading(const std::string& path);
std::unique_ptr<Source> open_file(const std::string& path);
std::unique_ptr<Source> open_standard_input();
std::unique_ptr<Source> read_from(Descriptor descriptor, const std::string& path);

// `bytes` must outlive the source.
std::unique_ptr<Source> open_memory(std::string_view bytes);

std::string read_all(Source& source, std::string_view path);

// How a message names the file.
std::string file_label(std::string_view path);

}  // namespace roster
