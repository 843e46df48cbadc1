#include "rpc/channels.hpp"

#include <algorithm>

#include "base/failure.hpp"

namespace paddock::rpc {

template <class End>
std::shared_ptr<End> Channels::find(const Ends<End>& ends, Channel channel) const {
  const std::lock_guard lock(mutex_);
  const auto found = ends.find(channel);
  return found == ends.end() ? nullptr : found->second;
}

template <class End>
bool Channels::close(Ends<End>& ends, Channel channel, const std::shared_ptr<End>& end) {
  const std::lock_guard lock(mutex_);
  const auto found = ends.find(channel);
  if (found == ends.end() || found->second != end) return false;
  ends.erase(found);
  return true;
}

Result<void> Channels::check_free(std::vector<Channel> channels) const {
  const std::lock_guard lock(mutex_);
  if (outgoing_.size() + incoming_.size() + channels.size() > most_open)
    return fail(ErrorCode::limit_reached, "too many open channels (limit: 16384)");
  for (const Channel channel : channels) {
    if (outgoing_.contains(channel) || incoming_.contains(channel) ||
        std::ranges::count(channels, channel) > 1)
      return fail(ErrorCode::invalid_argument, "the channel " + std::to_string(channel) + " is in use");
  }
  return {};
}

void Channels::open(Channel channel, Source source) {
  const auto outgoing = std::make_shared<Outgoing>(Outgoing{std::move(source)});
  std::unique_lock lock(mutex_);
  outgoing_.emplace(channel, outgoing);
  lock.unlock();
  pump(channel, outgoing);
}

void Channels::pump(Channel channel, const std::shared_ptr<Outgoing>& outgoing) {
  std::unique_lock lock(mutex_);
  if (outgoing->credit == 0 || std::exchange(outgoing->reading, true)) return;
  const auto most = static_cast<std::size_t>(std::min(outgoing->credit, first_credit));
  lock.unlock();
  outgoing->source.read(most, [this, channel, outgoing](const Result<std::string>& bytes) {
    if (!bytes || bytes->empty()) {
      if (close(outgoing_, channel, outgoing)) client_.send_end(channel);
      return;
    }
    if (find(outgoing_, channel) != outgoing) return;
    client_.send_data(channel, *bytes);
    std::unique_lock relock(mutex_);
    outgoing->credit -= bytes->size();
    outgoing->reading = false;
    relock.unlock();
    pump(channel, outgoing);
  });
}

void Channels::on_credit(Channel channel, std::uint32_t bytes) {
  const auto outgoing = find(outgoing_, channel);
  if (!outgoing) return;
  std::unique_lock lock(mutex_);
  outgoing->credit += bytes;
  lock.unlock();
  pump(channel, outgoing);
}

std::function<void()> Channels::open(Channel channel, Sink sink) {
  const auto incoming = std::make_shared<Incoming>(Incoming{std::move(sink)});
  const std::lock_guard lock(mutex_);
  incoming_.emplace(channel, incoming);
  return [this, channel, incoming] {
    std::unique_lock relock(mutex_);
    incoming->reader_gone = true;
    relock.unlock();
    flush(channel, incoming);
  };
}

Result<void> Channels::on_data(Channel channel, std::string_view bytes) {
  const auto incoming = find(incoming_, channel);
  if (!incoming) return {};
  std::unique_lock lock(mutex_);
  if (incoming->owed + bytes.size() > first_credit)
    return fail(ErrorCode::limit_reached,
                "the channel " + std::to_string(channel) + " got data beyond its credit");
  incoming->owed += bytes.size();
  lock.unlock();
  const bool taken = incoming->sink.write(bytes).has_value();
  lock.lock();
  incoming->written += taken ? bytes.size() : 0;
  incoming->reader_gone = incoming->reader_gone || !taken;
  lock.unlock();
  flush(channel, incoming);
  return {};
}

/// Credit goes back only for what the reader was given, and all of that goes before the end. So a client
/// that meets the end while it is owed credit knows that input was lost.
void Channels::flush(Channel channel, const std::shared_ptr<Incoming>& incoming) {
  std::unique_lock lock(mutex_);
  if (incoming->written == 0 && !incoming->reader_gone) return;
  if (std::exchange(incoming->flushing, true)) return;
  const std::uint64_t bytes = std::exchange(incoming->written, 0);
  lock.unlock();
  incoming->sink.flush([this, channel, incoming, bytes](const Result<void>& flushed) {
    if (!flushed || bytes == 0) {
      if (close(incoming_, channel, incoming)) client_.send_end(channel);
      return;
    }
    if (find(incoming_, channel) != incoming) return;
    std::unique_lock relock(mutex_);
    incoming->owed -= bytes;
    incoming->flushing = false;
    relock.unlock();
    client_.send_credit(channel, static_cast<std::uint32_t>(bytes));
    flush(channel, incoming);
  });
}

void Channels::on_end(Channel channel) {
  if (const auto outgoing = find(outgoing_, channel); close(outgoing_, channel, outgoing))
    outgoing->source.close();
  if (const auto incoming = find(incoming_, channel); close(incoming_, channel, incoming))
    incoming->sink.close();
}

}  // namespace paddock::rpc
