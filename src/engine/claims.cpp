#include "engine/claims.hpp"

#include <algorithm>
#include <ranges>

#include "engine/client.hpp"
#include "engine/custody.hpp"
#include "os/file/file.hpp"
#include "os/host/host.hpp"
#include "text/path.hpp"
#include "text/strings.hpp"
#include "wire/wire.hpp"

namespace paddock::engine {
namespace {

namespace fs = std::filesystem;
using State = Container::State;

constexpr std::string_view claim_suffix = ".claim";
constexpr std::string_view kept_sign = "kept";
constexpr Duration longest_arrears = std::chrono::hours(24);

/// The folder may be shared with other machines, pid namespaces and versions.
fs::path all_claims(const fs::path& home) {
  return home / ("claims-" + std::string(wire::version) + "-" + os::pid_space());
}

std::vector<fs::path> list(const fs::path& folder) {
  std::vector<fs::path> paths;
  std::error_code absent;
  for (fs::directory_iterator entry(folder, absent), end; !absent && entry != end; entry.increment(absent))
    paths.push_back(entry->path());
  return paths;
}

bool is_abandoned(const ClaimFile& file) { return !os::is_alive(file.claim.watcher); }

}  // namespace

fs::path home() {
  const fs::path state = os::has_signals() ? os::own_state_folder() : fs::path();
  return state.empty() ? state : state / "engines";
}

fs::path claims_folder(const fs::path& home, const os::ProcessId& keeper) {
  return home.empty() ? home
                      : all_claims(home) / (std::to_string(keeper.pid) + "-" + std::to_string(keeper.start));
}

ClaimFile::ClaimFile(const fs::path& folder, wire::Claim fresh)
    : claim(std::move(fresh)), path_(folder / os::random_token().append(claim_suffix)) {}

std::vector<ClaimFile> ClaimFile::read_all(const fs::path& folder) {
  std::vector<ClaimFile> files;
  for (const fs::path& path : list(folder)) {
    if (path.extension() != claim_suffix) continue;
    wire::Decoder<wire::ClaimNote> notes;
    const os::Handle opened = os::open_shared(path, os::Opening::existing);
    std::array<char, 4096> buffer;
    for (std::string_view bytes; !(bytes = os::read_some(opened.native(), buffer)).empty();)
      notes.feed(bytes);
    ClaimFile file(folder, {});
    while (auto note = notes.next()) file.saved_ = file.claim = std::get<wire::Claim>(std::move(*note));
    file.path_ = path;
    if (file.claim != wire::Claim()) files.push_back(std::move(file));
  }
  std::ranges::sort(files, {}, [](const ClaimFile& file) { return file.claim.began_at; });
  return files;
}

bool ClaimFile::save() {
  if (claim == saved_) return true;
  const os::Handle file =
      os::open_shared(path_, saved_ == wire::Claim() ? os::Opening::anew : os::Opening::existing);
  if (!file || !os::write_all(file.native(), wire::encode_claim(claim))) return false;
  saved_ = claim;
  return true;
}

Claims::Claims(const os::ProcessId& keeper) : Claims(claims_folder(home(), keeper)) {}
Claims::Claims(fs::path folder) : folder_(std::move(folder)), files_(ClaimFile::read_all(folder_)) {}

std::vector<Container> Claims::containers() const {
  std::vector<Container> all;
  for (const ClaimFile& file : files_) {
    for (const wire::Ward& ward : file.claim.wards) {
      // The range itself may have started it again.
      std::erase_if(all, [&](const Container& earlier) { return earlier.name == ward.container.name; });
      all.push_back(ward.container);
    }
  }
  return all;
}

bool Claims::are_watched() const { return !std::ranges::all_of(files_, is_abandoned); }

bool Claims::are_being_decided() const {
  return std::ranges::any_of(files_, [](const ClaimFile& file) {
    const wire::Claim& claim = file.claim;
    return (claim.is_open || in_custody(claim).empty()) && !os::is_alive(claim.client) && !is_abandoned(file);
  });
}

bool Claims::is_attached(const os::ProcessEntry& process) const {
  return std::ranges::any_of(files_, [&](const ClaimFile& file) {
    const wire::Claim& claim = file.claim;
    // Compose is a child of its client.
    if (claim.shares_containers && process.parent == claim.client.pid && os::is_alive(claim.client))
      return !is_abandoned(file);
    const bool has_own =
        !claim.name.empty() && !claim.wards.empty() && claim.wards.front().container.state == State::running;
    return claim.client == process.id && (has_own || claim.shares_containers) && !is_abandoned(file);
  });
}

std::optional<Duration> Claims::time_left_for(const os::ProcessTable& members) const {
  std::vector<os::ProcessId> waiting;
  Duration longest{};
  for (const ClaimFile& file : files_) {
    waiting.insert(waiting.end(), {file.claim.watcher, file.claim.client});
    const auto is_being_stopped = [](const wire::Ward& ward) {
      return ward.was_asked && ward.container.state != State::unknown;
    };
    if (std::ranges::any_of(file.claim.wards, is_being_stopped))
      longest = std::max({longest, time_to_stop(file.claim), time_to_answer});
  }
  const auto is_waiting = [&](const os::ProcessEntry& member) {
    return std::ranges::count(waiting, member.id) != 0;
  };
  const bool are_all = os::with_descendants(members, is_waiting).size() == members.size();
  return are_all && longest > Duration(0) ? std::optional(longest) : std::nullopt;
}

Duration Claims::time_to_finish() const {
  Duration total{};
  for (const ClaimFile& file : files_) {
    const wire::Claim& claim = file.claim;
    const bool has_any_left = std::ranges::any_of(
        claim.wards, [](const wire::Ward& ward) { return ward.container.state == State::left; });
    if (claim.engine.empty() || !is_abandoned(file) ||
        (!claim.is_open && !has_any_left && in_custody(claim).empty()))
      continue;
    total += 4 * time_to_answer +
             std::max(time_to_stop(claim), claim.is_open ? wire::Ward().stop_timeout : Duration(0));
  }
  return total;
}

bool Claims::stop_all(os::Clock::time_point last_retry) {
  bool are_gone = true;
  // The newest first, since it may depend on the others.
  for (ClaimFile& file : std::views::reverse(files_)) {
    wire::Claim& claim = file.claim;
    std::optional<wire::Arrears>& arrears = claim.arrears;
    if (claim.engine.empty() || !is_abandoned(file) || (arrears && now() - arrears->since > longest_arrears))
      continue;
    if (!arrears || (now() >= arrears->tried_at + arrears->pause && os::Clock::now() < last_retry)) {
      if (review(claim) && !in_custody(claim).empty()) {
        condemn(claim);
        stop(claim);
        review(claim);
      }
      if (arrears) arrears = {arrears->since, now(), 2 * arrears->pause};
      file.save();
    }
    are_gone = are_gone && in_custody(claim).empty();
  }
  return are_gone;
}

void Claims::release_all() {
  for (ClaimFile& file : files_) {
    if (!file.claim.engine.empty() && is_abandoned(file)) review(file.claim);
    for (wire::Ward& ward : file.claim.wards) {
      if (ward.container.state != State::running) continue;
      ward.container.state = State::left;
      ward.container.detail = "somebody has killed the process that followed it";
    }
  }
}

void Claims::note_kept() const {
  if (!empty()) os::create_file(folder_ / kept_sign);
}

void Claims::close(bool are_gone) {
  std::error_code absent;
  if (are_gone && !folder_.empty()) fs::remove_all(folder_, absent);
  if (are_gone) return;
  for (ClaimFile& file : files_) {
    if (!is_abandoned(file) || file.claim.arrears) continue;
    file.claim.arrears = {now(), now()};
    file.save();
  }
}

std::vector<wire::Claim> rivals_of(const wire::Claim& claim) {
  const fs::path own = text::to_path(claim.folder);
  std::vector<wire::Claim> rivals;
  for (const fs::path& folder : list(own.parent_path())) {
    if (folder == own) continue;
    for (ClaimFile& file : ClaimFile::read_all(folder)) rivals.push_back(std::move(file.claim));
  }
  return rivals;
}

std::vector<wire::Claim> kin_of(const wire::Claim& claim) {
  std::vector<wire::Claim> kin = rivals_of(claim);
  std::erase_if(kin, [&](const wire::Claim& other) {
    std::error_code absent;
    return other.chat != claim.chat || fs::exists(text::to_path(other.folder) / kept_sign, absent);
  });
  for (ClaimFile& file : ClaimFile::read_all(text::to_path(claim.folder)))
    kin.push_back(std::move(file.claim));
  return kin;
}

void sweep() {
  const auto last_retry = os::from_now(std::chrono::seconds(1));
  const fs::path place = home();
  for (const fs::path& folder : place.empty() ? std::vector<fs::path>() : list(all_claims(place))) {
    const std::string name = text::from_path(folder.filename());
    const os::ProcessId keeper{text::to_number<os::Pid>(name.substr(0, name.find('-'))).value_or(0),
                               text::to_number<std::uint64_t>(name.substr(name.find('-') + 1)).value_or(0)};
    // Who cannot find itself in the table would find no keeper either.
    if (os::is_alive(keeper) || !os::inspect(os::own_pid())) continue;
    const os::Handle lock = os::lock_folder(folder, Duration(0));
    if (!lock) continue;
    Claims claims(folder);
    // Its host may be just about to kill a watcher, and will then need the claim.
    const bool is_needed = claims.are_watched();
    const bool are_gone = claims.stop_all(last_retry);
    if (!are_gone || !is_needed) claims.close(are_gone);
  }
}

}  // namespace paddock::engine
