#include <unistd.h>

#include <array>

#include "os/process/ports.hpp"
#include "os/process/proc_linux.hpp"
#include "os/process/sockets.hpp"
#include "os/system/posix.hpp"
#include "text/strings.hpp"

namespace paddock::os {
namespace {

using Inodes = std::set<std::uint64_t>;

enum class End { listening, far };

/// In our own network namespace: a port in another is not one that the caller could reach.
std::set<std::uint16_t> ports_of(const Inodes& sockets, End end) {
  std::set<std::uint16_t> ports;
  if (sockets.empty()) return ports;
  const std::string_view state = end == End::listening ? "0A" : "01";
  for (const char* name : {"/proc/net/tcp", "/proc/net/tcp6"}) {
    const std::string table = read_file(name).value_or("");
    for (const auto row : text::split(table, '\n')) {
      // `sl local_address:port remote:port st queues timer retransmits uid timeout inode`
      const auto fields = text::split(row, ' ');
      if (fields.size() < 10 || fields[3] != state) continue;
      if (!sockets.contains(text::to_number<std::uint64_t>(fields[9]).value_or(0))) continue;
      const std::string_view address = fields[end == End::listening ? 1 : 2];
      if (const auto port = text::to_number<std::uint16_t>(address.substr(address.find(':') + 1), 16))
        ports.insert(*port);
    }
  }
  return ports;
}

}  // namespace

Inodes socket_inodes(const ProcessId& process) {
  constexpr std::string_view socket_link = "socket:[";
  const std::string folder = proc_path(process.pid, "fd/");
  Inodes inodes;
  for (const auto& name : list_folder(folder)) {
    std::array<char, 64> buffer{};
    const auto size = ::readlink((folder + name).c_str(), buffer.data(), buffer.size());
    const std::string_view target(buffer.data(), size < 0 ? 0 : static_cast<std::size_t>(size));
    if (!target.starts_with(socket_link) || !target.ends_with(']')) continue;
    const auto digits = target.substr(socket_link.size(), target.size() - socket_link.size() - 1);
    if (const auto inode = text::to_number<std::uint64_t>(digits)) inodes.insert(*inode);
  }
  // The pid may have come to mean a stranger since it was listed.
  return inodes.empty() || exists(process) ? inodes : Inodes();
}

std::set<std::uint16_t> listening_ports(const ProcessTable& processes) {
  Inodes sockets;
  for (const auto& process : processes) sockets.merge(socket_inodes(process.id));
  return ports_of(sockets, End::listening);
}

std::set<std::uint16_t> ports_reached_by(const ProcessId& process) {
  return ports_of(socket_inodes(process), End::far);
}

}  // namespace paddock::os
