#include "range/scan.hpp"

#include "engine/claims.hpp"

namespace paddock::range {

std::vector<Container> Scan::containers() const {
  return view_ ? engine::Claims(view_->keeper()).containers() : std::vector<Container>();
}

os::Listeners Scan::listeners(const os::ProcessTable& members) const {
  os::Listeners all = os::listeners_among(members);
  for (const Container& container : containers()) {
    for (const std::uint16_t port : container.ports)
      all.seen.insert({port, std::hash<std::string>()(container.id)});
  }
  return all;
}

void Scan::add_members(Status& status, const os::ProcessTable& members) const {
  if (auto started = containers(); !started.empty()) status.containers = std::move(started);
  if (status.exit_code || status.signal || status.phase == Phase::unconfirmed)
    status.processes = containment::describe(members);
  status.ports.clear();
  for (const os::Listener& listener : listeners(members).seen) {
    if (status.ports.empty() || status.ports.back() != listener.port) status.ports.push_back(listener.port);
  }
}

}  // namespace paddock::range
