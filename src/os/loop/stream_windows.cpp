#include <array>

#include "os/ipc/pipe_windows.hpp"
#include "os/loop/stream.hpp"

namespace paddock::os {
namespace {

constexpr std::size_t chunk_size = std::size_t{64} << 10;
/// How much one reader takes before the others get their turn. It is more than a pipe holds.
constexpr std::size_t turn_size = 4 * chunk_size;

/// A pipe, one kind of operation on it, and the loop's watch on that. They end in the reverse order.
template <class Direction>
struct WatchedPipe {
  WatchedPipe(Loop& loop, Handle handle)
      : pipe(std::move(handle)), io(pipe.native()), watch(loop, copy_handle(io.event().native())) {}

  Handle pipe;
  Direction io;
  Watch watch;
};

}  // namespace

struct Reader::State : std::enable_shared_from_this<State> {
  std::optional<WatchedPipe<PipeInput>> source;
  Handlers handlers;
  bool paused = false;

  void await() {
    if (!source || paused) return;
    source->io.await();
    source->watch.when_readable([self = shared_from_this()] {
      if (self->paused) return;
      self->read();
      self->await();
    });
  }

  void read() {
    const auto self = shared_from_this();  // A handler may destroy the reader.
    std::array<char, chunk_size> buffer;
    for (std::size_t taken = 0; source && taken < turn_size;) {
      const auto bytes = source->io.read(buffer);
      if (!bytes) {
        source.reset();
        if (handlers.on_end) handlers.on_end();
        return;
      }
      if (bytes->empty()) return;
      taken += bytes->size();
      handlers.on_data(*bytes);
    }
  }
};

Reader::Reader(Loop& loop, Handle source, Handlers handlers) : state_(std::make_shared<State>()) {
  state_->source.emplace(loop, std::move(source));
  state_->handlers = std::move(handlers);
  state_->await();
}

Reader::~Reader() { state_->source.reset(); }

void Reader::pause(bool paused) {
  state_->paused = paused;
  state_->await();
}

// A read leaves the event set, so the watch still comes, and begins the next wait.
void Reader::catch_up() { state_->read(); }

void Reader::finish() {
  const auto state = state_;
  state->handlers.on_end = nullptr;
  state->read();
  state->source.reset();
}

bool Reader::ended() const { return !state_->source; }

struct Writer::State {
  std::optional<WatchedPipe<PipeOutput>> sink;
  std::string queue;
  std::size_t written = 0;
  bool closing = false;
  std::size_t last_write = 0;
  std::uint64_t lost = 0;
  std::function<void()> on_idle;

  /// Only on the loop's thread: a caller's might end, which would cancel the write halfway.
  void flush() {
    while (!sink->io.busy()) {
      if (sink->io.broken() || written == queue.size()) {
        if (sink->io.broken()) lost += last_write + queue.size() - written;
        last_write = 0;
        queue = std::string();
        written = 0;
        if (closing) sink.reset();
        if (on_idle) on_idle();
        return;
      }
      const std::size_t from = std::exchange(written, std::min(written + chunk_size, queue.size()));
      last_write = written - from;
      sink->io.write(queue.substr(from, chunk_size));
    }
    await();
  }

  /// The event is set whenever no write is under way.
  void await() {
    sink->watch.when_readable([this] { flush(); });
  }
};

Writer::Writer(Loop& loop, Handle sink, std::function<void()> on_idle) : state_(std::make_shared<State>()) {
  state_->on_idle = std::move(on_idle);
  state_->sink.emplace(loop, std::move(sink));
  ::SetEvent(raw(state_->sink->io.event()));
}

Writer::~Writer() = default;

void Writer::write(std::string_view bytes) {
  if (!state_->sink) return;
  state_->queue.erase(0, std::exchange(state_->written, 0)).append(bytes);
  state_->await();
}

void Writer::close_when_written() {
  state_->closing = true;
  if (queued() == 0) state_->sink.reset();
}

void Writer::discard() { state_->written = state_->queue.size(); }

std::size_t Writer::queued() const {
  return state_->queue.size() - state_->written + (state_->sink ? state_->sink->io.in_flight() : 0);
}

Native Writer::native() const { return no_handle; }

bool Writer::has_lost() const { return state_->lost != 0; }

bool Writer::reader_gone() const { return state_->lost != 0; }

// The writing end of a pipe does not show what is in it.
void Writer::count_past_close() {}

std::uint64_t Writer::unread() const { return queued() + state_->lost; }

}  // namespace paddock::os
