#include <linux/netlink.h>
#include <linux/rtnetlink.h>
#include <linux/sock_diag.h>
#include <linux/unix_diag.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cstring>

#include "os/process/proc_linux.hpp"
#include "os/process/sockets.hpp"
#include "os/system/posix.hpp"

namespace paddock::os {
namespace {

template <class Header>
Header header_of(std::string_view bytes) {
  Header header{};
  std::memcpy(&header, bytes.data(), std::min(sizeof header, bytes.size()));
  return header;
}

/// Takes a message or an attribute off the front, and gives what follows its header.
std::string_view take_body(std::string_view& bytes, std::size_t header_size, std::size_t whole_size) {
  const std::string_view body = bytes.substr(0, whole_size).substr(header_size);
  bytes.remove_prefix(std::min<std::size_t>(NLMSG_ALIGN(whole_size), bytes.size()));
  return body;
}

LocalSocket socket_in(std::string_view message) {
  const auto facts = header_of<unix_diag_msg>(message);
  LocalSocket socket{.id = facts.udiag_ino, .listens = facts.udiag_state == TCP_LISTEN};
  message.remove_prefix(std::min(sizeof facts, message.size()));
  for (rtattr field{}; (field = header_of<rtattr>(message)).rta_len >= sizeof field;) {
    std::string_view value = take_body(message, sizeof field, field.rta_len);
    if (field.rta_type == UNIX_DIAG_PEER) socket.peer = header_of<std::uint32_t>(value);
    if (field.rta_type != UNIX_DIAG_NAME) continue;
    if (value.starts_with('\0')) value.remove_prefix(1);
    socket.path = value.substr(0, value.find('\0'));
  }
  return socket;
}

/// /proc/net/unix does not say who is whose peer.
std::map<std::uint64_t, LocalSocket> ask_kernel_for_sockets() {
  const Handle kernel(::socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG));
  struct {
    nlmsghdr header;
    unix_diag_req request;
  } question{};
  question.header = {sizeof question, SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST | NLM_F_DUMP, 0, 0};
  question.request.sdiag_family = AF_UNIX;
  question.request.udiag_states = ~0U;
  question.request.udiag_show = UDIAG_SHOW_NAME | UDIAG_SHOW_PEER;
  std::map<std::uint64_t, LocalSocket> all;
  if (!kernel || ::write(kernel.fd(), &question, sizeof question) < 0) return all;

  std::string buffer(std::size_t{32} << 10, '\0');
  while (true) {
    const auto size = retry([&] { return ::read(kernel.fd(), buffer.data(), buffer.size()); });
    if (size <= 0) return all;
    for (std::string_view rest(buffer.data(), static_cast<std::size_t>(size)); !rest.empty();) {
      const auto header = header_of<nlmsghdr>(rest);
      if (header.nlmsg_type != SOCK_DIAG_BY_FAMILY || header.nlmsg_len < sizeof header) return all;
      LocalSocket socket = socket_in(take_body(rest, sizeof header, header.nlmsg_len));
      all.emplace(socket.id, std::move(socket));
    }
  }
}

}  // namespace

std::vector<LocalSocket> LocalSockets::of(const ProcessId& process) {
  std::vector<LocalSocket> found;
  for (const std::uint64_t inode : socket_inodes(process)) {
    if (!all_) all_ = ask_kernel_for_sockets();
    const auto own = all_->find(inode);
    if (own == all_->end()) continue;
    LocalSocket& socket = found.emplace_back(own->second);
    if (const auto peer = all_->find(socket.peer); peer != all_->end()) socket.peers_path = peer->second.path;
  }
  return found;
}

Pid listener_at(const std::string& path) { return peer_pid(connect_local_socket(path)); }

}  // namespace paddock::os
