// Pipes, the standard streams, and whole reads and writes.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "text/descriptor.hpp"

namespace roster {

// An Error that ends with the text of an errno value.
[[noreturn]] void fail_with(const std::string& what, int error);

struct Pipe {
  Pipe();
  Descriptor read;
  Descriptor write;
};

Descriptor open_null();
// Puts /dev/null in the place of a standard stream that is closed, so that no pipe gets its number.
void open_standard_streams();
// Closes all sockets and write ends of pipes, except the standard streams and `kept`.
void close_leaked_channels(int kept);

// Appends what one read gives. False at the end, or on an error.
bool read_some(int descriptor, std::string& text, std::size_t most = 1 << 16);

// These may block, and return 0 or an errno value.
int write_all(int descriptor, std::string_view bytes);
// NFS tells of a full disk only when it sends the data.
int flush_file(int descriptor);
// Each write has whole lines, and few enough not to mix with other processes'.
int write_lines(
    int descriptor, std::string_view bytes,
    const std::function<void(std::size_t)>& before_each = [](std::size_t) {});

// An NFS client keeps a directory's name for up to a minute after another host has renamed it.
// Opening each directory on the way has it look again.
void refresh_names(const std::string& path);

}  // namespace roster
