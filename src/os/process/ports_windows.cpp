// Each of these needs those before it.
// clang-format off
#include <winsock2.h>
#include <ws2tcpip.h>
#include <iphlpapi.h>
// clang-format on

#include <algorithm>
#include <span>

#include "os/process/ports.hpp"

namespace paddock::os {
namespace {

/// Empty if it cannot be read.
std::vector<DWORD> listener_table(ULONG family) {
  std::vector<DWORD> table(1024);
  while (true) {
    auto size = static_cast<DWORD>(table.size() * sizeof(DWORD));
    const DWORD result =
        ::GetExtendedTcpTable(table.data(), &size, FALSE, family, TCP_TABLE_OWNER_PID_LISTENER, 0);
    if (result == NO_ERROR) return table;
    if (result != ERROR_INSUFFICIENT_BUFFER) return {};
    table.resize(table.size() + size / sizeof(DWORD));
  }
}

template <class Table>
void add_listeners(ULONG family, std::set<Listener>& listeners) {
  const std::vector<DWORD> words = listener_table(family);
  if (words.empty()) return;
  const auto* const table = reinterpret_cast<const Table*>(words.data());
  for (const auto& row : std::span(&table->table[0], table->dwNumEntries))
    listeners.insert({::ntohs(static_cast<u_short>(row.dwLocalPort)), row.dwOwningPid});
}

std::set<Listener> all_listeners() {
  std::set<Listener> listeners;
  add_listeners<MIB_TCPTABLE_OWNER_PID>(AF_INET, listeners);
  add_listeners<MIB_TCP6TABLE_OWNER_PID>(AF_INET6, listeners);
  return listeners;
}

}  // namespace

Listeners listeners_among(const ProcessTable& processes) {
  if (processes.empty()) return {};
  Listeners listeners{all_listeners()};
  std::erase_if(listeners.seen, [&](const Listener& listener) {
    const auto owner = std::ranges::find(processes, static_cast<Pid>(listener.identity),
                                         [](const auto& one) { return one.id.pid; });
    // The pid may have come to mean a stranger since it was listed.
    return owner == processes.end() || !exists(owner->id);
  });
  return listeners;
}

std::optional<bool> is_port_taken(std::uint16_t port) {
  return std::ranges::count(all_listeners(), port, &Listener::port) != 0;
}

}  // namespace paddock::os
