#include "serve/server.hpp"

#include <algorithm>

#include "os/process/process.hpp"
#include "rpc/wording.hpp"
#include "serve/errno_names.hpp"
#include "text/utf8.hpp"

namespace paddock::serve {
namespace {

using rpc::Json;
using rpc::RpcError;
using FrameType = FrameHeader::Type;

constexpr int protocol_version = 1;

/// Replaces each `{"bytes": [...]}` with the string that JSON could not carry.
void restore_strings(Json& value) {
  if (!value.is_structured()) return;
  const auto is_byte = [](const Json& item) { return item.is_number_unsigned() && item <= 255; };
  if (const auto bytes = value.find("bytes"); bytes != value.end() && value.size() == 1 &&
                                              bytes->is_array() &&
                                              std::all_of(bytes->begin(), bytes->end(), is_byte)) {
    const auto numbers = bytes->get<std::vector<unsigned char>>();
    value = std::string(numbers.begin(), numbers.end());
    return;
  }
  for (Json& item : value) restore_strings(item);
}

RpcError refusal(const Error& error) {
  Json data{{"code", name(error.code)}};
  if (const auto cause = errno_name(error.cause); !cause.empty()) data["errno"] = cause;
  return {error.code == ErrorCode::invalid_argument ? RpcError::invalid_params : RpcError::refused,
          error.message, std::move(data)};
}

}  // namespace

Server::Server(Runtime& runtime, rpc::Settings settings, os::SerialQueue& outbox,
               std::function<void(std::string_view)> write, std::vector<os::Handle> clients_streams)
    : runtime_(runtime),
      settings_(std::move(settings)),
      outbox_(outbox),
      write_(std::move(write)),
      app_{rpc::Channels({
               [this](rpc::Channel channel, std::string_view bytes) {
                 send(FrameType::data, channel, bytes.size(), bytes);
               },
               [this](rpc::Channel channel, std::uint32_t bytes) { send(FrameType::credit, channel, bytes); },
               [this](rpc::Channel channel) { send(FrameType::end, channel, 0); },
           }),
           std::move(clients_streams)},
      frames_({std::bind_front(&Server::on_piece, this), std::bind_front(&Server::on_frame, this)}),
      connection_(
          outbox, [this](std::string_view message) { send(FrameType::message, 0, message.size(), message); },
          std::bind_front(&Server::handle, this)) {
  connection_.answer_cancelled_calls();
  const auto parent = os::own_parent();
  outbox_.post(
      [this, hello = Json{{"protocol", protocol_version},
                          {"version", PADDOCK_VERSION},
                          {"system", os::has_signals() ? "posix" : "windows"},
                          {"pid", os::own_pid()},
                          {"parent", parent ? parent->id.pid : 0},
                          {"inherit", !app_.own_streams.empty()}}] { connection_.notify("hello", hello); });
}

Result<void> Server::feed(std::string_view bytes, std::optional<std::vector<os::Handle>> handles) {
  if (handles) arrived_.push_back(std::move(*handles));
  // One set may belong to a header that is still incomplete. Any before it was never claimed.
  auto fed = frames_.feed(bytes);
  while (arrived_.size() > 1) arrived_.pop_front();
  if (!fed) outbox_.post([this, why = fed.error().message] { connection_.notify("fault", {{"text", why}}); });
  return fed;
}

Result<void> Server::on_piece(const FrameHeader& header, std::string_view bytes) {
  if (header.type == FrameType::data) return app_.channels.on_data(header.subject, bytes);
  connection_.add_to_message(bytes);
  return {};
}

void Server::on_frame(const FrameHeader& header) {
  constexpr std::size_t most_descriptors = 3;
  switch (header.type) {
    case FrameType::message:
      if (header.subject != 0 && !arrived_.empty()) {
        // With fewer than were sent, as when the server is out of descriptors, none can be told from another.
        if (arrived_.front().size() == header.subject && header.subject <= most_descriptors)
          app_.passed = std::move(arrived_.front());
        arrived_.pop_front();
      }
      connection_.finish();
      return app_.passed.clear();
    case FrameType::credit: return app_.channels.on_credit(header.subject, header.amount);
    case FrameType::end: return app_.channels.on_end(header.subject);
    case FrameType::data: return;
  }
}

Pending Server::handle(const std::string& method, Json parameters, const rpc::Connection::Respond& respond) {
  const rpc::Method* found = nullptr;
  for (const auto audience : {rpc::Audience::app, rpc::Audience::model, rpc::Audience::host}) {
    if (found == nullptr) found = rpc::find_method(audience, method);
  }
  if (found == nullptr) {
    respond(tl::unexpected(RpcError{RpcError::method_not_found, "unknown method " + text::one_line(method)}));
    return {};
  }
  for (Json& argument : parameters) restore_strings(argument);
  std::string owner = settings_.owner;
  if (const auto named = parameters.find("owner"); named != parameters.end() && named->is_string()) {
    owner = *named;
    if (std::ranges::count(found->parameters, "owner", &rpc::Parameter::name) == 0) parameters.erase(named);
  }
  const auto on_answer = [respond](Result<rpc::Answer> answer) {
    if (!answer) return respond(tl::unexpected(refusal(answer.error())));
    if (!answer->status.empty())
      answer->fields["text"] = rpc::wording::for_model(std::move(answer->output), answer->status);
    respond(std::move(answer->fields));
  };
  return rpc::call(*found, std::move(parameters),
                   {.runtime = runtime_,
                    .settings = settings_,
                    .owner = owner,
                    .answer = on_answer,
                    .notify = std::bind_front(&rpc::Connection::notify, &connection_),
                    .app = &app_});
}

void Server::on_job_settled(const JobInfo& job) {
  Json news = json::describe(job);
  news["owner"] = job.owner;
  connection_.notify("paddock/job/settled", std::move(news));
}

void Server::on_note(const std::string& note) { connection_.notify("note", {{"text", note}}); }

void Server::send(FrameType type, rpc::Channel channel, std::size_t amount, std::string_view body) {
  write_(encode({type, channel, static_cast<std::uint32_t>(amount)}, body));
}

}  // namespace paddock::serve
