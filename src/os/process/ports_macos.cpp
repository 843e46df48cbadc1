#include <arpa/inet.h>
#include <libproc.h>
#include <sys/proc_info.h>

#include "os/process/libproc_macos.hpp"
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

}  // namespace

std::vector<socket_info> sockets_of(Pid pid) {
  std::vector<socket_info> sockets;
  for (const proc_fdinfo& descriptor : descriptors_of(static_cast<int>(pid))) {
    socket_fdinfo socket{};
    constexpr int size = sizeof socket;
    if (descriptor.proc_fdtype == PROX_FDTYPE_SOCKET &&
        ::proc_pidfdinfo(static_cast<int>(pid), descriptor.proc_fd, PROC_PIDFDSOCKETINFO, &socket, size) ==
            size)
      sockets.push_back(socket.psi);
  }
  return sockets;
}

Listeners listeners_among(const ProcessTable& processes) {
  Listeners listeners;
  for (const auto& process : processes) {
    std::set<Listener> own;
    for (const socket_info& socket : sockets_of(process.id.pid)) {
      const tcp_sockinfo& tcp = socket.soi_proto.pri_tcp;
      const auto port = ntohs(static_cast<std::uint16_t>(tcp.tcpsi_ini.insi_lport));
      if (socket.soi_kind == SOCKINFO_TCP && tcp.tcpsi_state == TSI_S_LISTEN)
        own.insert({port, socket.soi_so});
    }
    // The pid may have come to mean a stranger since it was listed.
    if (!own.empty() && exists(process.id)) listeners.seen.merge(own);
    if (out_of_reach(process.id.pid)) listeners.are_some_hidden = true;
  }
  return listeners;
}

std::optional<bool> is_port_taken(std::uint16_t port) {
  return listening_ports(process_table()).contains(port) ? std::optional(true) : std::nullopt;
}

}  // namespace paddock::os
