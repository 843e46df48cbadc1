#pragma once

// How a user's programs reach that user's servers: sockets in the runtime folder, or named pipes on Windows.
// Each end checks that the other is the same user. These calls block.

#include <functional>
#include <memory>
#include <optional>
#include <paddock/command.hpp>
#include <paddock/error.hpp>
#include <span>
#include <string_view>
#include <vector>

namespace paddock::os {

class LocalStream {
 public:
  LocalStream() = default;
  LocalStream(const LocalStream&) = delete;
  LocalStream& operator=(const LocalStream&) = delete;
  virtual ~LocalStream() = default;

  /// Empty at the end, on failure, or once `patience` is over.
  virtual std::string_view read(std::span<char> buffer, std::optional<Duration> patience) = 0;
  /// False if the other end has gone. It raises no signal.
  virtual bool write(std::string_view bytes) = 0;
  /// From any thread: ends the present and all later reads and writes.
  virtual void shut() = 0;
  /// The process at the other end, or 0 if that is not known.
  [[nodiscard]] virtual std::int64_t peer() const { return 0; }
};

class LocalListener {
 public:
  /// Takes a new address, which `visit_servers` finds for as long as this lives.
  static Result<std::unique_ptr<LocalListener>> open();
  LocalListener() = default;
  LocalListener(const LocalListener&) = delete;
  LocalListener& operator=(const LocalListener&) = delete;
  virtual ~LocalListener() = default;

  /// The next caller who is this user. Null after `shut`.
  virtual std::unique_ptr<LocalStream> accept() = 0;
  /// From any thread. It also gives up the address.
  virtual void shut() = 0;
};

/// Connects to each of this user's listeners in turn, since there may be more of them than we have
/// descriptors. What dead ones have left is removed.
Result<void> visit_servers(const std::function<void(std::unique_ptr<LocalStream>)>& visit);

}  // namespace paddock::os
