#include "mcp/call_owners.hpp"

#include <fstream>

#include "os/file/scratch.hpp"
#include "os/system/error.hpp"
#include "text/path.hpp"
#include "text/strings.hpp"

namespace paddock::mcp {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view note_prefix = "call-";

Result<fs::path> note_for(const std::string& call_id) {
  constexpr std::size_t longest_id = 120;
  if (call_id.empty() || call_id.size() > longest_id)
    return fail(ErrorCode::invalid_argument, "a call's id must have 1 to 120 bytes");
  return os::runtime_folder().map([&](const fs::path& folder) {
    return folder / (std::string(note_prefix) + text::hexadecimal(call_id));
  });
}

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

Result<void> note_owner_of_call(const std::string& call_id, const std::string& owner) {
  return note_for(call_id).and_then([&](const fs::path& file) -> Result<void> {
    remove_stale_notes(file.parent_path());
    if (!(std::ofstream(file, std::ios::binary) << owner << std::flush))
      return os::cannot("write " + text::from_path(file));
    return {};
  });
}

std::optional<std::string> take_owner_of_call(const std::string& call_id) {
  const auto file = note_for(call_id);
  std::string owner;
  if (!file || !std::getline(std::ifstream(*file, std::ios::binary), owner, '\0')) return std::nullopt;
  std::error_code gone;
  fs::remove(*file, gone);
  return owner;
}

}  // namespace paddock::mcp
