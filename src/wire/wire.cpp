#include "wire/wire.hpp"

#include <cstring>
#include <type_traits>

namespace paddock::wire {
namespace {

using Size = std::uint32_t;
constexpr Size largest_frame = Size{64} << 20;

// The layout of each structure, used for both directions.
// clang-format off
void fields(auto& io, os::ProcessId& m) { io(m.pid, m.start); }
void fields(auto& io, TerminalSize& m) { io(m.cols, m.rows); }
void fields(auto& io, containment::Plan& m) {
  io(m.kind, m.path, m.manager, m.scope, m.memory_bytes, m.max_processes, m.token);
}
void fields(auto& io, Sparing& m) { io(m.personal, m.programs, m.installers); }
void fields(auto& io, containment::SparedProgram& m) { io(m.id, m.command); }
void fields(auto& io, Process& m) { io(m.pid, m.parent, m.command, m.memory_bytes, m.cpu, m.suspended); }
void fields(auto& io, Name& m) { io(m.id, m.owner, m.label, m.folder, m.command); }
void fields(auto& io, LeftoverRule& m) { io(m.fate, m.linger, m.awaits_reader); }
void fields(auto& io, Launch& m) {
  io(m.plan, m.attachment, m.spare_readers, m.argv, m.verbatim, m.environment, m.folder, m.scratch,
     m.size, m.grace, m.deadline, m.descriptor_limit, m.last, m.grouping, m.stop_signal, m.spare,
     m.runs_script, m.name, m.leftovers, m.expendable, m.history, m.may_use_engine);
}
void fields(auto& io, Stop& m) { io(m.grace, m.cause, m.reason); }
void fields(auto& io, Resize& m) { io(m.size); }
void fields(auto& io, Handles& m) { io(m.values); }
void fields(auto& io, Signal& m) { io(m.signal); }
void fields(auto& io, Signalled& m) { io(m.signal, m.group); }
void fields(auto& io, OutputHeld& m) { io(m.held); }
void fields(auto& io, Held& m) { io(m.plan, m.keeper, m.host, m.attachment, m.grace, m.spare, m.since, m.history); }
void fields(auto& io, Keep& m) { io(m.output_so_far); }
void fields(auto& /*io*/, Kept& /*m*/) {}
void fields(auto& io, Container& m) { io(m.id, m.name, m.image, m.state, m.detail, m.ports); }
void fields(auto& io, Containers& m) { io(m.all, m.proof_due); }
void fields(auto& io, Ward& m) { io(m.container, m.started_at, m.restarts, m.stop_timeout, m.was_asked); }
void fields(auto& io, Arrears& m) { io(m.since, m.tried_at, m.pause); }
void fields(auto& io, Claim& m) {
  io(m.engine, m.environment, m.client, m.watcher, m.began_at, m.ended_at, m.is_open, m.folder, m.chat, m.ids, m.name,
     m.project, m.services, m.one_off_name, m.running_before, m.earlier, m.shares_containers, m.wards,
     m.arrears);
}
void fields(auto& io, Led& m) { io(m.leader); }
void fields(auto& io, Placed& m) { io(m.path); }
void fields(auto& io, Spawned& m) { io(m.pid); }
void fields(auto& /*io*/, Started& /*m*/) {}
void fields(auto& io, NotStarted& m) { io(m.error.code, m.error.message, m.error.cause); }
void fields(auto& io, Suspended& m) { io(m.signal); }
void fields(auto& io, Exited& m) { io(m.code, m.signal, m.out_of_memory); }
void fields(auto& io, Seen& m) { io(m.processes); }
void fields(auto& io, Spared& m) { io(m.programs); }
void fields(auto& io, Leftovers& m) { io(m.processes, m.hold_output_back); }
void fields(auto& io, Stopping& m) { io(m.cause, m.reason, m.grace); }
void fields(auto& io, Intervened& m) { io(m.extent); }
void fields(auto& io, Empty& m) {
  io(m.stopped, m.usage.cpu, m.usage.peak_memory_bytes, m.at, m.confirmed, m.forced, m.last, m.was_tight);
}
// clang-format on

template <class T>
concept Plain = std::is_arithmetic_v<T> || std::is_enum_v<T> || std::is_same_v<T, Duration> ||
                std::is_same_v<T, os::Clock::time_point> || std::is_same_v<T, Moment>;

class Packer {
 public:
  std::string bytes;

  void operator()(const auto&... values) { (put(values), ...); }

 private:
  void put(const std::string& string) {
    put(static_cast<Size>(string.size()));
    bytes += string;
  }
  template <class T>
  void put(const std::vector<T>& items) {
    put(static_cast<Size>(items.size()));
    for (const T& item : items) put(item);
  }
  template <class T>
  void put(const std::optional<T>& item) {
    put(item.has_value());
    if (item) put(*item);
  }
  template <class T>
  void put(const T& value) {
    if constexpr (Plain<T>) {
      bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
    } else {
      fields(*this, const_cast<T&>(value));  // Only read.
    }
  }
};

class Unpacker {
 public:
  explicit Unpacker(std::string_view bytes) : rest_(bytes) {}

  void operator()(auto&... values) { (get(values), ...); }
  [[nodiscard]] bool used_exactly() const { return !short_ && rest_.empty(); }

 private:
  std::string_view take(std::size_t size) {
    short_ = short_ || size > rest_.size();
    if (short_) return {};
    const auto taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return taken;
  }
  void get(bool& flag) { flag = take(1) == "\1"; }
  void get(std::string& string) {
    Size size = 0;
    get(size);
    string = take(size);
  }
  template <class T>
  void get(std::vector<T>& items) {
    Size count = 0;
    get(count);
    while (!short_ && items.size() < count) get(items.emplace_back());
  }
  template <class T>
  void get(std::optional<T>& item) {
    if (take(1) == "\1") get(item.emplace());
  }
  template <class T>
  void get(T& value) {
    if constexpr (Plain<T>) {
      take(sizeof value).copy(reinterpret_cast<char*>(&value), sizeof value);
    } else {
      fields(*this, value);
    }
  }

  std::string_view rest_;
  bool short_ = false;
};

template <class Message>
std::string frame(const Message& message) {
  Packer packer;
  packer(Size{0}, static_cast<std::uint8_t>(message.index()));
  std::visit([&](const auto& body) { packer(body); }, message);
  const auto size = static_cast<Size>(packer.bytes.size() - sizeof(Size));
  std::memcpy(packer.bytes.data(), &size, sizeof size);
  return std::move(packer.bytes);
}

template <class Message, std::size_t Index = 0>
std::optional<Message> blank(std::size_t index) {
  if constexpr (Index == std::variant_size_v<Message>) {
    return std::nullopt;
  } else {
    return index == Index ? Message(std::in_place_index<Index>) : blank<Message, Index + 1>(index);
  }
}

}  // namespace

std::string encode(const Order& order) { return frame(order); }
std::string encode(const Report& report) { return frame(report); }
std::string encode_note(const Note& note) { return frame(note); }
std::string encode_claim(const Claim& claim) { return frame(ClaimNote(claim)); }

template <class Message>
std::optional<Message> Decoder<Message>::next() {
  Size size = 0;
  if (broken_ || buffer_.size() < sizeof size) return std::nullopt;
  std::memcpy(&size, buffer_.data(), sizeof size);
  broken_ = size == 0 || size > largest_frame;
  if (broken_ || buffer_.size() - sizeof size < size) return std::nullopt;

  Unpacker unpacker(std::string_view(buffer_).substr(sizeof size, size));
  std::uint8_t index = 0;
  unpacker(index);
  auto message = blank<Message>(index);
  if (message) std::visit([&](auto& body) { unpacker(body); }, *message);
  broken_ = !message || !unpacker.used_exactly();
  if (broken_) return std::nullopt;
  buffer_ = buffer_.substr(sizeof size + size);  // A new string, so that a large frame's memory goes.
  return message;
}

template class Decoder<Order>;
template class Decoder<Report>;
template class Decoder<Note>;
template class Decoder<ClaimNote>;

}  // namespace paddock::wire
