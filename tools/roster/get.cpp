#include "model.hpp"
#include "request.hpp"
#include "text/suggest.hpp"

namespace roster::command {
namespace {

const ModelKey& find_key(std::string_view name) {
  std::vector<std::string_view> known{"nodes", "warnings"};
  for (const ModelKey& key : model_keys()) {
    if (key.name == name) return key;
    known.push_back(key.name);
  }
  fail<UsageError>("the model has no key ", excerpt(name), suggest(name, known));
}

}  // namespace

void run_get(const Request& request, Session& session) {
  const std::string& name = request.words.front();
  if (name == "nodes") {
    run_hosts(request, session);
    return;
  }
  if (name == "warnings") {
    session.job().rendezvous();
    Writer& out = session.quiet_output();
    for (const std::string& warning : std::exchange(session.job().warnings(), {}))
      out.write(warning, '\n');
    return;
  }
  const ModelKey& key = find_key(name);
  session.job().allocation();
  const auto print = [&](const auto& value) {
    if (!value) fail(name, " is not known here; 'roster show' tells what is");
    session.output().write(*value, '\n');
  };
  std::visit(print, key.read(session.job()));
}

}  // namespace roster::command
