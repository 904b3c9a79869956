#include <unistd.h>

#include "session.hpp"

namespace roster::command {
namespace {

using Map = Owned<roster_map, roster_map_destroy>;

// Checked first, since placing can take long.
std::string chosen_format(const Request& request) {
  const List formats = all_of(roster_map_format);
  return formats[request.format ? choose_among("map format", *request.format, formats) : 0];
}

Map place(const Request& request, Session& session) {
  const auto plan = make<Owned<roster_plan, roster_plan_destroy>>(roster_plan_create);
  for (const ContextOptions& context : request.contexts) {
    check(roster_plan_add_context(plan.get(), or_null(context.label)));
    for (const auto& [option, value] : context.options)
      check(roster_plan_set(plan.get(), option.c_str(), value.c_str()));
  }
  return make<Map>(roster_map_place, session.job(), plan.get());
}

Map read_json(const Request& request, Session& session) {
  const ContextOptions& first = request.contexts.front();
  if (request.contexts.size() > 1 || first.label || !first.options.empty()) {
    fail<UsageError>("--from takes the whole map from its file, so no context may be given");
  }
  return make<Map>(roster_map_read, session.job(), request.from->c_str(), ROSTER_MAP_FROM_JSON);
}

Map make_map(const Request& request, Session& session) {
  Map map = request.from ? read_json(request, session) : place(request, session);
  if (request.head && roster_map_set_head(map.get(), request.head->c_str()) != ROSTER_OK)
    fail(std::string("--head: ") + roster_last_error());
  return map;
}

void print_map(const Map& map, roster_job* job, const std::string& format, const Text& host) {
  print_from([&](auto sink, void* data) {
    return roster_map_write(map.get(), job, format.c_str(), or_null(host), sink, data);
  });
}

}  // namespace

void run_map(const Request& request, Session& session) {
  const std::string format = chosen_format(request);
  const Map map = make_map(request, session);
  print_map(map, session.job(), format, std::nullopt);
}

void run_encode(const Request& request, Session& session) {
  if (isatty(STDOUT_FILENO) != 0)
    fail<UsageError>("a packed map is binary; send it to a file or a pipe");
  void* bytes = nullptr;
  std::size_t size = 0;
  check(roster_map_encode(make_map(request, session).get(), &bytes, &size));
  const Owned<char, roster_free> packed(static_cast<char*>(bytes));
  print({packed.get(), size});
}

void run_decode(const Request& request, Session& session) {
  const std::string format = chosen_format(request);
  const auto map = make<Map>(roster_map_read, nullptr, request.words.front().c_str(), 0U);
  // Only a rank file depends on a machine, which may be a capture's.
  print_map(map, format == "rankfile" ? session.job() : nullptr, format, request.on);
}

}  // namespace roster::command
