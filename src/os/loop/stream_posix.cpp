#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>

#include "os/loop/stream.hpp"
#include "os/system/posix.hpp"

namespace paddock::os {
namespace {

constexpr std::size_t chunk_size = std::size_t{64} << 10;
/// How much one reader takes before the others get their turn.
constexpr std::size_t turn_size = 4 * chunk_size;
/// And for how long, since a terminal's bytes cost far more than a pipe's.
constexpr std::chrono::microseconds turn_time{50};

std::size_t bytes_in_pipe(int fd) {
  int waiting = 0;
  return ::ioctl(fd, FIONREAD, &waiting) == 0 ? static_cast<std::size_t>(waiting) : 0;
}

}  // namespace

struct Reader::State : std::enable_shared_from_this<State> {
  std::optional<Watch> source;
  Handlers handlers;
  bool paused = false;
  std::size_t read_while_paused = 0;

  void await() {
    if (!source || paused) return;
    source->when_readable([self = shared_from_this()] {
      if (self->paused) return;
      self->read(turn_size, Clock::now() + turn_time);
      self->await();
    });
  }

  void read(std::size_t budget, Clock::time_point turn_ends = Clock::time_point::max()) {
    const auto self = shared_from_this();  // A handler may destroy the reader.
    std::array<char, chunk_size> buffer;
    for (std::size_t taken = 0; source && taken < budget;) {
      const auto count = retry([&] { return ::read(source->fd(), buffer.data(), buffer.size()); });
      if (count < 0 && errno == EAGAIN) return;
      if (count <= 0) {  // A terminal reports its end as EIO.
        source.reset();
        if (handlers.on_end) handlers.on_end();
        return;
      }
      taken += static_cast<std::size_t>(count);
      if (paused) read_while_paused += static_cast<std::size_t>(count);
      handlers.on_data({buffer.data(), static_cast<std::size_t>(count)});
      if (Clock::now() >= turn_ends) return;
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
  if (!paused) state_->read_while_paused = 0;
  state_->await();
}

void Reader::catch_up() {
  // Only a flood gets this far ahead, and each further look would let in more of it.
  if (ended() || state_->read_while_paused > 2 * turn_size) return;
  int waiting = 0;  // Exact for a pipe of any size. A terminal holds more than it admits to.
  ::ioctl(state_->source->fd(), FIONREAD, &waiting);
  state_->read(std::max(static_cast<std::size_t>(waiting), turn_size));
}

void Reader::finish() {
  state_->handlers.on_end = nullptr;
  state_->read_while_paused = 0;
  catch_up();
  state_->source.reset();
}

bool Reader::ended() const { return !state_->source; }

struct Writer::State {
  std::optional<Watch> sink;
  std::string queue;
  std::size_t written = 0;
  bool closing = false;
  bool is_terminal = false;
  bool counts_past_close = false;
  std::uint64_t lost = 0;
  std::function<void()> on_idle;
  Handle reading_end;  ///< Never read. It shows what is left, and does not hold back the end of the input.

  void close() {
    if (sink && counts_past_close && bytes_in_pipe(sink->fd()) != 0)
      reading_end = open_file("/dev/fd/" + std::to_string(sink->fd()), O_RDONLY | O_NONBLOCK);
    sink.reset();
  }

  void await() {
    sink->when_writable([this] { flush(); });
  }

  void flush() {
    while (written < queue.size()) {
      const auto count = retry([&] { return ::write(sink->fd(), &queue[written], queue.size() - written); });
      if (count < 0 && errno == EAGAIN) return await();
      if (count < 0) break;  // Nobody is left to read it.
      written += static_cast<std::size_t>(count);
    }
    lost += queue.size() - written;
    queue = {};
    written = 0;
    if (closing) close();
    if (on_idle) on_idle();
  }
};

Writer::Writer(Loop& loop, Handle sink, std::function<void()> on_idle) : state_(std::make_shared<State>()) {
  state_->on_idle = std::move(on_idle);
  state_->is_terminal = ::isatty(sink.fd()) == 1;
  state_->sink.emplace(loop, std::move(sink));
}

Writer::~Writer() = default;

void Writer::write(std::string_view bytes) {
  if (!state_->sink) return;
  state_->queue.erase(0, std::exchange(state_->written, 0)).append(bytes);
  // A pipe can raise SIGPIPE, so it is written only on the loop's thread, where that is blocked.
  if (state_->is_terminal) {
    state_->flush();
  } else {
    state_->await();
  }
}

void Writer::close_when_written() {
  state_->closing = true;
  if (queued() == 0) state_->close();
}

void Writer::discard() { state_->written = state_->queue.size(); }

std::size_t Writer::queued() const { return state_->queue.size() - state_->written; }

Native Writer::native() const { return state_->sink ? state_->sink->native() : no_handle; }

bool Writer::has_lost() const { return state_->lost != 0; }

bool Writer::reader_gone() const {
  if (state_->lost != 0) return true;
  pollfd pipe{state_->sink ? state_->sink->fd() : -1, POLLOUT, 0};
  return ::poll(&pipe, 1, 0) > 0 && (pipe.revents & (POLLERR | POLLHUP)) != 0;
}

void Writer::count_past_close() { state_->counts_past_close = true; }

std::uint64_t Writer::unread() const {
  return queued() + state_->lost +
         bytes_in_pipe(state_->sink ? state_->sink->fd() : state_->reading_end.fd());
}

}  // namespace paddock::os
