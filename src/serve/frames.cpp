#include "serve/frames.hpp"

#include "base/failure.hpp"
#include "text/utf8.hpp"

namespace paddock::serve {
namespace {

using Type = FrameHeader::Type;

std::uint32_t big_endian(std::string_view bytes) {
  std::uint32_t number = 0;
  for (const char byte : bytes) number = number << 8 | static_cast<unsigned char>(byte);
  return number;
}

std::string_view take(std::string_view& bytes, std::size_t most) {
  const std::string_view taken = bytes.substr(0, most);
  bytes.remove_prefix(taken.size());
  return taken;
}

}  // namespace

std::string encode(FrameHeader header, std::string_view body) {
  std::string frame;
  frame.reserve(FrameHeader::size + body.size());
  frame += static_cast<char>(header.type);
  for (const std::uint32_t number : {header.subject, header.amount}) {
    for (const int shift : {24, 16, 8, 0}) frame += static_cast<char>(number >> shift);
  }
  return std::move(frame.append(body));
}

Result<void> FrameReader::read_header() {
  const std::string_view head = head_;
  header_ = {static_cast<Type>(head[0]), big_endian(head.substr(1, 4)), big_endian(head.substr(5, 4))};
  switch (header_.type) {
    case Type::message:
    case Type::data: body_left_ = header_.amount; return {};
    case Type::credit:
    case Type::end: return {};
  }
  return fail(ErrorCode::invalid_argument, "a frame must begin with M, D, C or E, and not '" +
                                               text::one_line(head) + "'. For MCP, use 'paddock mcp'");
}

Result<void> FrameReader::feed(std::string_view bytes) {
  while (!bytes.empty()) {
    if (body_left_ == 0) {
      head_ += take(bytes, FrameHeader::size - head_.size());
      if (head_.size() < FrameHeader::size) break;
      if (auto read = read_header(); !read) return read;
      head_.clear();
    } else {
      const std::string_view piece = take(bytes, body_left_);
      body_left_ -= static_cast<std::uint32_t>(piece.size());
      if (auto taken = handlers_.on_piece(header_, piece); !taken) return taken;
    }
    if (body_left_ == 0) handlers_.on_frame(header_);
  }
  return {};
}

}  // namespace paddock::serve
