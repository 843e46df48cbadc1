#include "range/input.hpp"

#include "base/failure.hpp"
#include "base/limits.hpp"
#include "os/ipc/pipe.hpp"

namespace paddock::range {
namespace {

constexpr const char* input_not_kept = "its input is not open: it was started without keep_stdin";

}  // namespace

void Input::give(os::Loop& loop, os::Handle pipe, std::string_view text) {
  writer_.emplace(loop, std::move(pipe), [this] { flushed.notify(); });
  writer_->write(text);
  writer_->close_when_written();
}

void Input::keep_open(os::Loop& loop, os::Handle pipe, std::string_view text) {
  writer_.emplace(loop, std::move(pipe), [this] { flushed.notify(); });
  writer_->count_past_close();
  writer_->write(text);
  stage_ = Stage::open;
}

Result<void> Input::send(std::string_view text) {
  switch (stage_) {
    case Stage::not_kept: return fail(ErrorCode::refused, input_not_kept);
    case Stage::closed: return fail(ErrorCode::refused, "its input has been closed");
    case Stage::finished: return fail(ErrorCode::refused, "it has ended, and takes no input");
    case Stage::open: break;
  }
  if (writer_->reader_gone()) return fail(ErrorCode::refused, "nothing in it has its input open any more");
  if (writer_->queued() + text.size() > most_queued_input) {
    return fail(ErrorCode::limit_reached,
                "too much input would be waiting (limit: 4 MiB), so none of this was sent. " +
                    std::to_string(unread()) + " earlier bytes are unread");
  }
  writer_->write(text);
  return {};
}

Result<void> Input::close() {
  if (stage_ == Stage::not_kept) return fail(ErrorCode::refused, input_not_kept);
  if (stage_ != Stage::open) return {};
  stage_ = Stage::closed;
  writer_->close_when_written();
  return {};
}

std::vector<os::Handle> Input::copy_if_open() const {
  std::vector<os::Handle> copies;
  if (stage_ != Stage::open) return copies;
  if (auto copy = os::duplicate(writer_->native())) copies.push_back(std::move(*copy));
  return copies;
}

void Input::finish() {
  never_read_ = unread();
  never_written_ = is_waiting() || !check_written();
  writer_.reset();
  if (stage_ != Stage::not_kept) stage_ = Stage::finished;
  flushed.notify();
}

Result<void> Input::check_written() const {
  if (!never_written_ && !(writer_ && writer_->has_lost())) return {};
  return fail(ErrorCode::refused, "it closed its input, or ended, before it had taken all that was sent");
}

std::uint64_t Input::unread() const {
  return stage_ == Stage::open || stage_ == Stage::closed ? writer_->unread() : never_read_;
}

}  // namespace paddock::range
