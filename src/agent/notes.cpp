#include "agent/notes.hpp"

#include <fstream>

#include "os/file/scratch.hpp"
#include "os/system/error.hpp"
#include "text/path.hpp"
#include "text/strings.hpp"

namespace paddock::agent {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view note_prefix = "note-";

/// A call that the person has refused never comes. One may wait long for their answer, though.
void remove_stale_notes(const fs::path& folder) {
  const auto oldest = fs::file_time_type::clock::now() - std::chrono::hours(24 * 7);
  std::error_code gone;
  for (const auto& file : fs::directory_iterator(folder, gone)) {
    if (!text::from_path(file.path().filename()).starts_with(note_prefix)) continue;
    if (file.last_write_time(gone) < oldest) fs::remove(file, gone);
  }
}

}  // namespace

std::string Note::key_for(const os::ProcessId& agent) {
  return std::to_string(agent.pid) + "-" + std::to_string(agent.start);
}

Result<fs::path> Note::file() const {
  constexpr std::size_t longest_key = 110;
  if (key_.empty() || key_.size() > longest_key)
    return fail(ErrorCode::invalid_argument, "the id of a call or a chat must have 1 to 110 bytes");
  return os::runtime_folder().map([&](const fs::path& folder) {
    return folder / (std::string(note_prefix) + subject_ + "-" + text::hexadecimal(key_));
  });
}

Result<void> Note::write(const std::string& content) const {
  return file().and_then([&](const fs::path& path) -> Result<void> {
    remove_stale_notes(path.parent_path());
    const fs::path draft = fs::path(path) += "." + std::to_string(os::own_pid());
    if (!(std::ofstream(draft, std::ios::binary) << content << std::flush))
      return os::cannot("write " + text::from_path(draft));
    std::error_code error;
    fs::rename(draft, path, error);
    if (error) return os::cannot("write " + text::from_path(path), error);
    return {};
  });
}

std::optional<std::string> Note::read() const {
  const auto path = file();
  std::string content;
  if (!path || !std::getline(std::ifstream(*path, std::ios::binary), content, '\0')) return std::nullopt;
  return content;
}

std::optional<std::string> Note::take() const {
  auto content = read();
  if (content) remove();
  return content;
}

void Note::remove() const {
  std::error_code gone;
  if (const auto path = file()) fs::remove(*path, gone);
}

}  // namespace paddock::agent
