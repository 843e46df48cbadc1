#include "setup/hosts.hpp"

#include "os/host/host.hpp"
#include "text/strings.hpp"

namespace paddock::setup {

bool Host::is_installed() const { return os::find_program(agent::word(kind)).has_value(); }

bool Host::is_set_up(const Request& request) const {
  const std::string content = load(folder(request) / witness).value_or(Content()).value_or("");
  // Not a project's folder that has the word in its name.
  return text::contains(content, kind == agent::Kind::codex ? "mcp_servers.paddock" : "paddock");
}

}  // namespace paddock::setup
