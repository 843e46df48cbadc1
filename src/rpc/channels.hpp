#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <paddock/callback.hpp>
#include <paddock/error.hpp>
#include <vector>

namespace paddock::rpc {

using Channel = std::uint32_t;

/// Streams of bytes beside the messages of one connection. Each has its own credit, so that a slow reader
/// holds up only its own writer. Thread-safe.
class Channels {
 public:
  static constexpr std::uint64_t first_credit = std::uint64_t{1} << 20;
  static constexpr std::size_t most_open = 16'384;

  /// The way to the client. These are called from the runtime's executor alone, so their order holds.
  struct Client {
    std::function<void(Channel, std::string_view)> send_data;
    std::function<void(Channel, std::uint32_t)> send_credit;
    std::function<void(Channel)> send_end;
  };
  // The callbacks that these two are given must run on the executor.
  /// Output for the client.
  struct Source {
    /// Gives at most that many bytes; none at the end.
    std::function<void(std::size_t, Callback<Result<std::string>>)> read;
    /// The client wants no more. A read that is waiting must still be answered.
    std::function<void()> close;
  };
  /// Input from the client.
  struct Sink {
    std::function<Result<void>(std::string_view)> write;
    /// Tells when all that was written has been passed on, or cannot be.
    std::function<void(Callback<Result<void>>)> flush;
    std::function<void()> close;
  };

  explicit Channels(Client client) : client_(std::move(client)) {}

  /// Whether all these can be opened.
  [[nodiscard]] Result<void> check_free(std::vector<Channel> channels) const;
  void open(Channel channel, Source source);
  /// The answer is for when its reader has gone for good. Call that from the executor.
  [[nodiscard]] std::function<void()> open(Channel channel, Sink sink);

  // What the client sends. A channel that is not open may have been closed meanwhile, and is no fault.
  /// Fails if the client had no credit for it.
  [[nodiscard]] Result<void> on_data(Channel channel, std::string_view bytes);
  void on_credit(Channel channel, std::uint32_t bytes);
  void on_end(Channel channel);

 private:
  struct Outgoing {
    Source source;
    std::uint64_t credit = first_credit;
    bool reading = false;
  };
  struct Incoming {
    Sink sink;
    std::uint64_t owed = 0;     ///< Bytes for which the client has had no credit back.
    std::uint64_t written = 0;  ///< What the sink has taken since the last flush began.
    bool flushing = false;
    bool reader_gone = false;
  };
  template <class End>
  using Ends = std::map<Channel, std::shared_ptr<End>>;

  template <class End>
  std::shared_ptr<End> find(const Ends<End>& ends, Channel channel) const;
  /// False if it was closed already.
  template <class End>
  bool close(Ends<End>& ends, Channel channel, const std::shared_ptr<End>& end);

  void pump(Channel channel, const std::shared_ptr<Outgoing>& outgoing);
  void flush(Channel channel, const std::shared_ptr<Incoming>& incoming);

  Client client_;
  /// For the maps and the numbers in them. Neither a source, a sink nor the client is called under it.
  mutable std::mutex mutex_;
  Ends<Outgoing> outgoing_;
  Ends<Incoming> incoming_;
};

}  // namespace paddock::rpc
