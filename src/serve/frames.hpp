#pragma once

// The frames of `paddock serve`, as docs/protocol.md has them.

#include <array>
#include <cstdint>
#include <functional>
#include <paddock/error.hpp>
#include <string>
#include <string_view>

namespace paddock::serve {

struct FrameHeader {
  static constexpr std::size_t size = 9;
  enum class Type : char { message = 'M', data = 'D', credit = 'C', end = 'E' };

  Type type = Type::message;
  std::uint32_t subject = 0;  ///< A channel; for a message, how many descriptors come with it.
  std::uint32_t amount = 0;   ///< The length of the body, or the credit.
};

std::string encode(FrameHeader header, std::string_view body = {});

/// Cuts a stream into frames. It keeps no body, so its memory is fixed whatever comes.
class FrameReader {
 public:
  struct Handlers {
    /// Gets a body in pieces, as it arrives. An error ends the stream.
    std::function<Result<void>(const FrameHeader&, std::string_view)> on_piece;
    /// After a frame's last piece, if it has any.
    std::function<void(const FrameHeader&)> on_frame;
  };
  explicit FrameReader(Handlers handlers) : handlers_(std::move(handlers)) {}

  /// After a failure, nothing more can be understood.
  Result<void> feed(std::string_view bytes);

 private:
  Result<void> read_header();

  Handlers handlers_;
  std::string head_;
  FrameHeader header_;
  std::uint32_t body_left_ = 0;
};

}  // namespace paddock::serve
