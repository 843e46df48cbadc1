#include <arpa/inet.h>
#include <libproc.h>
#include <sys/proc_info.h>

#include "os/process/ports.hpp"

namespace paddock::os {
namespace {

std::vector<proc_fdinfo> descriptors_of(int pid) {
  const int needed = ::proc_pidinfo(pid, PROC_PIDLISTFDS, 0, nullptr, 0);
  if (needed <= 0) return {};
  constexpr std::size_t opened_meanwhile = 32;
  std::vector<proc_fdinfo> list(static_cast<std::size_t>(needed) / sizeof(proc_fdinfo) + opened_meanwhile);
  const int size = ::proc_pidinfo(pid, PROC_PIDLISTFDS, 0, list.data(),
                                  static_cast<int>(list.size() * sizeof(proc_fdinfo)));
  list.resize(size <= 0 ? 0 : static_cast<std::size_t>(size) / sizeof(proc_fdinfo));
  return list;
}

std::set<std::uint16_t> ports_of(int pid) {
  std::set<std::uint16_t> ports;
  for (const proc_fdinfo& descriptor : descriptors_of(pid)) {
    if (descriptor.proc_fdtype != PROX_FDTYPE_SOCKET) continue;
    socket_fdinfo socket{};
    constexpr int size = sizeof socket;
    if (::proc_pidfdinfo(pid, descriptor.proc_fd, PROC_PIDFDSOCKETINFO, &socket, size) != size) continue;
    const tcp_sockinfo& tcp = socket.psi.soi_proto.pri_tcp;
    if (socket.psi.soi_kind == SOCKINFO_TCP && tcp.tcpsi_state == TSI_S_LISTEN)
      ports.insert(ntohs(static_cast<std::uint16_t>(tcp.tcpsi_ini.insi_lport)));
  }
  return ports;
}

}  // namespace

std::set<std::uint16_t> listening_ports(const ProcessTable& processes) {
  std::set<std::uint16_t> ports;
  for (const auto& process : processes) {
    auto own = ports_of(static_cast<int>(process.id.pid));
    // The pid may have come to mean a stranger since it was listed.
    if (!own.empty() && exists(process.id)) ports.merge(own);
  }
  return ports;
}

}  // namespace paddock::os
