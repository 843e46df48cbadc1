#pragma once

#include <deque>

#include "rpc/app.hpp"
#include "rpc/connection.hpp"
#include "rpc/method.hpp"
#include "serve/frames.hpp"

namespace paddock::serve {

/// The protocol of docs/protocol.md, over one connection.
class Server {
 public:
  /// `outbox` must be the runtime's executor. `write` is called there, with one frame at a time, and may
  /// block. `clients_streams` are for the stream mode `inherit`: all three, or none.
  Server(Runtime& runtime, rpc::Settings settings, os::SerialQueue& outbox,
         std::function<void(std::string_view)> write, std::vector<os::Handle> clients_streams = {});

  /// `handles` came with these bytes. After a failure, of which the client is told, feed it nothing more.
  Result<void> feed(std::string_view bytes, std::optional<std::vector<os::Handle>> handles = std::nullopt);

  // For the `RuntimeOptions` of these names.
  void on_job_settled(const JobInfo& job);
  void on_note(const std::string& note);

 private:
  Result<void> on_piece(const FrameHeader& header, std::string_view bytes);
  void on_frame(const FrameHeader& header);
  Pending handle(const std::string& method, rpc::Json parameters, const rpc::Connection::Respond& respond);
  void send(FrameHeader::Type type, rpc::Channel channel, std::size_t amount, std::string_view body = {});

  Runtime& runtime_;
  const rpc::Settings settings_;
  os::SerialQueue& outbox_;
  std::function<void(std::string_view)> write_;
  rpc::App app_;
  /// They can arrive ahead of their message, with the end of the one before.
  std::deque<std::vector<os::Handle>> arrived_;
  FrameReader frames_;
  rpc::Connection connection_;  ///< Last, since it drains the outbox, whose tasks use the rest.
};

}  // namespace paddock::serve
