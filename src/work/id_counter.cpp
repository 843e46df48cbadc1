#include "work/id_counter.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include "os/file/file.hpp"
#include "os/host/host.hpp"
#include "text/strings.hpp"

namespace paddock::work {
namespace {

constexpr std::uint64_t first_random = 1'000'000'000;
constexpr std::uint64_t largest = 1'000'000'000'000'000;
constexpr Duration time_for_lock{500};
constexpr Duration time_for_worker{900};

std::uint64_t random_large() {
  return first_random +
         text::to_number<std::uint64_t>(os::random_token(), 16).value_or(0) % (8 * first_random);
}

}  // namespace

class IdCounter::Files {
 public:
  explicit Files(std::filesystem::path folder) : folder_(std::move(folder)) {}

  std::uint64_t next(const std::string& prefix) {
    if (folder_.empty()) folder_ = os::state_folder();
    Last& last = last_[prefix];
    os::Handle file;
    // A lock that has been held too long once is not waited for again, until it has been free.
    if (!folder_.empty() && os::make_folders(folder_)) {
      file = os::open_locked(folder_ / ("last-" + prefix), last.unsaved ? Duration(0) : time_for_lock);
    }

    std::array<char, 64> buffer{};
    const std::string_view content = file ? os::read_some(file.native(), buffer) : "";
    const auto stored =
        content.empty() ? 0 : text::to_number<std::uint64_t>(text::trim(content)).value_or(largest);
    const auto store = [&] {
      std::string line = std::to_string(last.number);
      // It overwrites all that was there. Cutting the file short first could lose the count in a crash.
      line.resize(std::max(line.size() + 1, content.size()) - 1, ' ');
      return file && os::rewind(file) && os::write_all(file.native(), line + "\n");
    };
    // Another server may have taken the numbers after our last, so each loss of the count is a leap past
    // them.
    last.number = (stored < largest ? std::max(last.number, stored) : last.number + random_large()) + 1;
    const bool was_unsaved = std::exchange(last.unsaved, !store());
    if (last.unsaved && !was_unsaved) last.number += random_large();
    return last.number;
  }

 private:
  struct Last {
    std::uint64_t number = 0;
    bool unsaved = false;  ///< The file does not hold this number.
  };

  std::filesystem::path folder_;
  std::map<std::string, Last> last_;
};

IdCounter::IdCounter(os::Loop& loop, std::filesystem::path folder)
    : files_(std::make_shared<Files>(std::move(folder))), worker_(loop), overdue_(loop) {}

void IdCounter::next(const std::string& prefix, std::function<void(std::string)> done) {
  requests_.push_back({prefix, std::move(done)});
  if (in_memory_ != 0) return do_without_files();
  draw();
}

std::string IdCounter::next_now(const std::string& prefix) {
  return prefix + "-" + std::to_string(Files({}).next(prefix));
}

void IdCounter::draw() {
  if (requests_.empty() || std::exchange(drawing_, true)) return;
  overdue_.start(time_for_worker, [this] { do_without_files(); });
  worker_.post([this, files = files_, prefix = requests_.front().prefix](os::Worker::Gate& gate) {
    const std::uint64_t number = files->next(prefix);
    gate.enter([&] {
      drawing_ = false;
      overdue_.cancel();
      // If it was overdue, its request has had an answer, and the next may try the files again.
      if (!requests_.empty()) answer_first(number);
      if (!closed_) in_memory_ = 0;
      draw();
    });
  });
}

void IdCounter::do_without_files() {
  overdue_.cancel();
  if (in_memory_ == 0) in_memory_ = random_large();
  while (!requests_.empty()) answer_first(++in_memory_);
}

void IdCounter::answer_first(std::uint64_t number) {
  const Request request = std::move(requests_.front());
  requests_.pop_front();
  request.done(request.prefix + "-" + std::to_string(number));
}

}  // namespace paddock::work
