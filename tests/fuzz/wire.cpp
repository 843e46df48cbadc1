// What a host and its keeper say to each other, in both directions.
#include "wire/wire.hpp"

#include "fuzz/fuzz.hpp"

namespace paddock::fuzz {
namespace {

struct Decoded {
  std::string frames;  ///< The messages, encoded again.
  bool broken = false;

  bool operator==(const Decoded&) const = default;
};

template <class Message>
Decoded decode(std::string_view stream, std::size_t chunk) {
  wire::Decoder<Message> decoder;
  Decoded decoded;
  in_chunks(stream, chunk, [&](std::string_view bytes) {
    decoder.feed(bytes);
    while (const auto message = decoder.next()) {
      require(!decoded.broken, "a broken stream gives nothing more");
      decoded.frames += wire::encode(*message);
    }
    decoded.broken = decoder.broken();
  });
  return decoded;
}

std::vector<std::string> strings(Dice& dice) {
  std::vector<std::string> list(dice.below(4));
  for (std::string& string : list) string = dice.ConsumeRandomLengthString(20);
  return list;
}

template <class Body, class Message>
Body round_trip(const Message& message) {
  wire::Decoder<Message> decoder;
  decoder.feed(wire::encode(message));
  const auto decoded = decoder.next();
  require(decoded && std::holds_alternative<Body>(*decoded), "a message arrives as what it was");
  return std::get<Body>(*decoded);
}

/// The two that carry text. As frames, they give the fuzzer long valid layouts to damage.
std::string launch_frame(Dice& dice) {
  const wire::Launch sent{.argv = strings(dice),
                          .environment = strings(dice),
                          .folder = dice.ConsumeRandomLengthString(20),
                          .grace = Duration(dice.ConsumeIntegral<Duration::rep>()),
                          .last = dice.ConsumeBool()};
  const auto got = round_trip<wire::Launch>(wire::Order(sent));
  require(got.argv == sent.argv && got.environment == sent.environment && got.folder == sent.folder &&
              got.grace == sent.grace && got.last == sent.last,
          "a launch arrives unchanged");
  return wire::encode(wire::Order(sent));
}

std::string refusal_frame(Dice& dice) {
  wire::NotStarted sent;
  sent.error.message = dice.ConsumeRandomLengthString(40);
  require(round_trip<wire::NotStarted>(wire::Report(sent)).error.message == sent.error.message,
          "a refusal arrives unchanged");
  return wire::encode(wire::Report(sent));
}

template <class Message>
void run(Dice& dice, std::string (*valid_frame)(Dice&)) {
  const std::size_t chunk = 1 + dice.below(16);
  std::string stream;
  while (!dice.used_up()) {
    const std::size_t choice = dice.below(4);
    const std::string bytes = choice == 0 ? valid_frame(dice) : dice.ConsumeRandomLengthString(200);
    const auto size = static_cast<std::uint32_t>(bytes.size());
    if (choice == 1) stream.append(reinterpret_cast<const char*>(&size), sizeof size);
    if (choice == 2 && !stream.empty()) {
      stream.replace(dice.below(stream.size()), bytes.size(), bytes);
    } else {
      stream += bytes;
    }
  }

  const Decoded whole = decode<Message>(stream, stream.size());
  require(decode<Message>(stream, chunk) == whole, "chunking alters nothing");
  // Not the same bytes as the stream's, since any byte but 1 reads as false.
  const std::string& frames = whole.frames;
  require(decode<Message>(std::string_view(stream).substr(0, frames.size()), chunk) == Decoded{frames},
          "messages are as long as the frames that they came in");
  require(decode<Message>(frames, chunk) == Decoded{frames}, "what was decoded survives a round trip");
  if (frames.empty()) return;
  const Decoded cut = decode<Message>(std::string_view(frames).substr(0, frames.size() - 1), chunk);
  require(!cut.broken && cut.frames.size() < frames.size(), "part of a frame waits for its rest");
}

}  // namespace
}  // namespace paddock::fuzz

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace paddock;
  fuzz::Dice dice(data, size);
  if (dice.ConsumeBool()) {
    fuzz::run<wire::Order>(dice, fuzz::launch_frame);
  } else {
    fuzz::run<wire::Report>(dice, fuzz::refusal_frame);
  }
  return 0;
}
