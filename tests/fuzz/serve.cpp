// What an app sends to `paddock serve`: raw bytes through the frame reader, and frames through the whole
// server. No command can ever run: the runtime has been shut down, and has no keeper.
#include <paddock/runtime.hpp>

#include "fuzz/fuzz.hpp"
#include "serve/server.hpp"

namespace paddock::fuzz {
namespace {

using json::Json;
using serve::FrameHeader;
using FrameType = FrameHeader::Type;

struct Reading {
  std::vector<std::pair<FrameHeader, std::string>> frames;
  bool failed = false;

  [[nodiscard]] std::string encoded() const {
    std::string bytes;
    for (const auto& [header, body] : frames) bytes += serve::encode(header, body);
    return bytes;
  }
};

Reading read_frames(std::string_view input, std::size_t chunk) {
  Reading reading;
  std::string body;
  serve::FrameReader reader(
      {[&](const FrameHeader& /*header*/, std::string_view piece) {
         body += piece;
         return Result<void>();
       },
       [&](const FrameHeader& header) { reading.frames.emplace_back(header, std::exchange(body, {})); }});
  in_chunks(input, chunk,
            [&](std::string_view bytes) { reading.failed = reading.failed || !reader.feed(bytes); });
  return reading;
}

void check_frame_reader(std::string_view input) {
  const Reading whole = read_frames(input, input.size() + 1);
  const Reading cut = read_frames(input, 1 + input.size() % 11);
  require(whole.failed == cut.failed && whole.encoded() == cut.encoded(), "chunking alters nothing");
  require(input.starts_with(whole.encoded()), "the frames are the input, and nothing else");
}

Json any_value(Dice& dice, int depth) {
  static const Json awkward = Json::parse(
      R"([null, true, 0, 1, 2, -1, 1.5, 4294967295, 4294967296, 1e300, "", "TERM", "\u0000", ["true"], [""], [],
          "null", "pipe", "collect", "merge", "inherit", "passed", {"bytes": [255, 0]}, {"bytes": [256]}])");
  static const auto names = std::to_array<const char*>(
      {"id",          "argv",       "script",    "cwd",     "env",         "replace_env", "stdin",
       "stdout",      "stderr",     "mode",      "channel", "index",       "keep_bytes",  "signal",
       "stop_signal", "timeout_ms", "linger_ms", "owner",   "terminal_id", "text",        "job_id"});
  if (depth > 0 && (depth == 3 || dice.below(4) != 0)) return awkward[dice.below(awkward.size())];
  Json object = Json::object();
  for (auto count = dice.below(6); count > 0; --count)
    object[names[dice.below(names.size())]] = any_value(dice, depth + 1);
  return object;
}

/// Frames that are well formed, so that they get as far as the methods. Counts the requests among them.
std::string plausible_frames(Dice& dice, std::size_t& requests) {
  static const auto methods = std::to_array<const char*>({"process/start", "process/run", "process/signal",
                                                          "process/stop", "process/status", "terminal/type",
                                                          "job_read", "list", "paddock/archive", "none"});
  std::string frames;
  while (!dice.used_up()) {
    const auto subject = static_cast<std::uint32_t>(dice.below(4));
    const FrameType type =
        dice.PickValueInArray({FrameType::message, FrameType::data, FrameType::credit, FrameType::end});
    std::string body = type == FrameType::data ? dice.ConsumeRandomLengthString(20) : "";
    if (type == FrameType::message) {
      body = json::dump({{"jsonrpc", "2.0"},
                         {"id", ++requests},
                         {"method", methods[dice.below(methods.size())]},
                         {"params", any_value(dice, 0)}});
    }
    frames += serve::encode({type, subject, static_cast<std::uint32_t>(body.size())}, body);
  }
  return frames;
}

/// Returns how many requests were answered.
std::size_t check_server(std::string_view input) {
  static os::SerialQueue outbox;
  static Runtime runtime({.keeper = "/dev/null/paddock-keeper",
                          .executor = [](std::function<void()> task) { outbox.post(std::move(task)); },
                          .state_folder = "/dev/null/paddock"});
  runtime.shutdown();
  std::string written;
  {
    serve::Server server(runtime, {.owner = "owner"}, outbox,
                         [&](std::string_view frame) { written += frame; });
    std::ignore = server.feed(input);
    require(outbox.wait_below(1, std::chrono::minutes(1)), "the server comes to rest");
  }
  const Reading answers = read_frames(written, written.size());
  require(!answers.failed && answers.encoded() == written, "the server writes whole frames");
  std::size_t answered = 0;
  for (const auto& [header, body] : answers.frames) {
    require(header.type == FrameType::message && Json::accept(body),
            "with no range, there are only messages");
    const Json answer = Json::parse(body);
    require(!answer.contains("error") || answer["error"].at("code") != rpc::RpcError::internal_error,
            "no input causes an internal error");
    answered += answer.contains("id") ? 1 : 0;
  }
  return answered;
}

}  // namespace
}  // namespace paddock::fuzz

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace paddock::fuzz;
  const std::string_view input(reinterpret_cast<const char*>(data), size);
  check_frame_reader(input);
  check_server(input);
  Dice dice(data, size);
  std::size_t requests = 0;
  const std::string frames = plausible_frames(dice, requests);
  check_frame_reader(frames);
  require(check_server(frames) == requests, "each request is answered once");
  return 0;
}
