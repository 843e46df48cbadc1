#include "range/discretion.hpp"

#include "os/process/process.hpp"
#include "text/path.hpp"
#include "text/strings.hpp"
#include "text/utf8.hpp"

namespace paddock::range {
namespace {

/// Half from the start, and half from the end.
constexpr std::size_t most_remembered = std::size_t{16} << 10;
constexpr std::string_view ellipsis = "…";

bool is_plain_name(std::string_view word) {
  return word.find_first_not_of("abcdefghijklmnopqrstuvwxyz-") == std::string_view::npos && word.size() < 16;
}

}  // namespace

Discretion::Discretion(std::string_view written, std::filesystem::path folder)
    : written_(std::make_shared<std::string>()), folder_(std::move(folder)) {
  add(written);
}

void Discretion::add(std::string_view written) {
  if (!written_) return;
  // In the form that command lines have by the time they get here.
  std::string all = *written_ + text::one_line(written.substr(0, most_remembered), std::string::npos) + " ";
  if (all.size() > most_remembered) all.replace(most_remembered / 2, all.size() - most_remembered, " ");
  written_ = std::make_shared<std::string>(std::move(all));
}

std::string Discretion::shown(const Process& process) const {
  if (!written_) return process.command;
  const std::filesystem::path present = os::folder_of(process.pid);
  // A process may have given itself any name.
  const std::string program = text::one_line(text::from_path(os::program_of(process.pid).filename()));
  const auto may_show = [&](std::string_view word) {
    if (word.ends_with(ellipsis)) word.remove_suffix(ellipsis.size());
    std::error_code absent;
    return text::contains(*written_, word) ||
           std::filesystem::exists((present.empty() ? folder_ : present) / text::to_path(word), absent);
  };
  std::vector<std::string_view> words;
  for (const std::string_view word : text::split(process.command, ' ')) {
    if (may_show(word) || (words.empty() && (program.starts_with(word) || is_plain_name(word)))) {
      words.push_back(word);
    } else if (words.empty()) {
      words.push_back(program.empty() ? ellipsis : program);
    } else if (words.back() != ellipsis) {
      words.push_back(ellipsis);
    }
  }
  return text::join(words, " ");
}

void Discretion::apply(std::vector<Process>& processes) const {
  for (Process& process : processes) process.command = shown(process);
}

}  // namespace paddock::range
