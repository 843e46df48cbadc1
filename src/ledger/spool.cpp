#include "ledger/spool.hpp"

#include <algorithm>
#include <utility>

#include "os/file/file.hpp"
#include "os/file/scratch.hpp"

namespace paddock::ledger {
namespace {

constexpr std::uint64_t kept = std::uint64_t{256} << 10;
/// The ring has room for one write beyond what is kept, so that the write in progress spoils none of that.
constexpr std::uint64_t longest_write = std::uint64_t{64} << 10;
constexpr std::uint64_t ring_size = kept + longest_write;
constexpr std::uint64_t ring_start = sizeof(SpoolExtent);

std::uint64_t first_kept(SpoolExtent extent) {
  return std::max(extent.intact_from, extent.end - std::min(extent.end, kept));
}

}  // namespace

std::filesystem::path spool_path(const std::filesystem::path& folder, const os::ProcessId& writer) {
  return folder /
         (os::pid_space() + "-" + std::to_string(writer.pid) + "-" + std::to_string(writer.start) + ".spool");
}

SpoolWriter::SpoolWriter() {
  const auto folder = os::runtime_folder();
  const auto self = os::inspect(os::own_pid());
  if (!folder || !self) return;
  path_ = spool_path(*folder, self->id);
  file_ = os::create_file(path_);
  os::try_lock(file_);
  publish();  // So that it has its place before the folder fills.
}

SpoolWriter::~SpoolWriter() {
  std::error_code gone;
  std::filesystem::remove(path_, gone);
}

void SpoolWriter::append(std::string_view bytes) {
  while (file_ && !bytes.empty()) {
    const std::uint64_t at = extent_.end % ring_size;
    const std::string_view piece = bytes.substr(0, std::min(longest_write, ring_size - at));
    bytes.remove_prefix(piece.size());
    extent_.end += piece.size();
    if (!os::write_at(file_, ring_start + at, piece)) extent_.intact_from = extent_.end;
    publish();
  }
}

void SpoolWriter::publish() const {
  os::write_at(file_, 0, {reinterpret_cast<const char*>(&extent_), sizeof extent_});
}

SpoolReader::SpoolReader(const std::filesystem::path& path)
    : file_(os::open_shared(path, os::Opening::existing)) {}

bool SpoolReader::has_ended() const { return !file_ || os::try_lock(file_); }

// A read is not atomic against a write, so the extent is believed only when it comes out the same twice.
SpoolExtent SpoolReader::extent() const {
  SpoolExtent now;
  for (SpoolExtent before{.end = 1}; now != before;) {
    before = now;
    os::read_at(file_, 0, {reinterpret_cast<char*>(&now), sizeof now});
  }
  return now;
}

SpoolReader::Piece SpoolReader::read() {
  const SpoolExtent written = extent();
  const std::uint64_t to = written.end;
  if (to <= next_) return {};
  const std::uint64_t from = std::max(next_, first_kept(written));
  std::string bytes(to - from, '\0');
  const std::size_t before_wrap = os::read_at(file_, ring_start + from % ring_size, bytes).size();
  os::read_at(file_, ring_start, std::span(bytes).subspan(before_wrap));
  // The writer may have come round meanwhile.
  const std::uint64_t intact = std::clamp(first_kept(extent()), from, to);
  return {intact - std::exchange(next_, to), bytes.substr(intact - from)};
}

}  // namespace paddock::ledger
