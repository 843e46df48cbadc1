#include <sys/proc_info.h>
#include <sys/socket.h>

#include <cstring>

#include "os/process/libproc_macos.hpp"
#include "os/process/sockets.hpp"
#include "os/system/posix.hpp"

namespace paddock::os {

std::vector<LocalSocket> LocalSockets::of(const ProcessId& process) {
  const auto path_in = [](const sockaddr_un& address) {
    return std::string(std::data(address.sun_path),
                       ::strnlen(std::data(address.sun_path), sizeof address.sun_path));
  };
  std::vector<LocalSocket> found;
  for (const socket_info& socket : sockets_of(process.pid)) {
    if (socket.soi_kind != SOCKINFO_UN) continue;
    const un_sockinfo& local = socket.soi_proto.pri_un;
    found.push_back({socket.soi_so, local.unsi_conn_so, path_in(local.unsi_addr.ua_sun),
                     path_in(local.unsi_caddr.ua_sun), (socket.soi_options & SO_ACCEPTCONN) != 0});
  }
  return exists(process) ? found : std::vector<LocalSocket>();
}

Pid listener_at(const std::string& path) { return peer_pid(connect_local_socket(path)); }

std::set<std::uint16_t> ports_reached_by(const ProcessId& /*process*/) { return {}; }

}  // namespace paddock::os
