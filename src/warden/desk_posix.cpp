#include "warden/desk.hpp"

#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <climits>

#include "containment/evidence.hpp"
#include "os/file/file.hpp"
#include "os/system/error.hpp"
#include "os/system/posix.hpp"
#include "os/thread/thread.hpp"
#include "text/strings.hpp"

namespace paddock::warden {
namespace {

constexpr std::uint64_t tokens_per_warden = std::uint64_t{1} << 24;
constexpr std::size_t token_digits = 20;
constexpr std::size_t grant_size = 1 + token_digits;
/// It stands for any number of threads, so it is never known to have left its spawn.
constexpr os::ThreadNumber unknown_thread{};
/// A thread that has not forked by then may have dropped its grant, so the others wait no longer.
constexpr Duration time_to_fork = std::chrono::seconds(1);
/// Our own last order, which follows all of the app's.
constexpr std::string_view farewell = "close";

os::ThreadNumber to_thread(std::string_view word) {
  return os::ThreadNumber{text::to_number<std::uint32_t>(word).value_or(0)};
}

}  // namespace

Tokens::Tokens() : first_((containment::make_token() | tokens_per_warden) & ~(tokens_per_warden - 1)) {}

Token Tokens::nth(std::uint64_t count) const { return first_ + 1 + count % (tokens_per_warden - 1); }

bool Tokens::has(Token token) const { return token - first_ < tokens_per_warden; }

std::optional<Token> Tokens::token_of(os::Mark mark) const {
  const Token token = first_ - first_ % os::wardens_tokens + mark.token;
  return mark.author == author_ && has(token) ? std::optional(token) : std::nullopt;
}

Result<Desk::Pipes> Desk::make_pipes(const std::filesystem::path& folder) {
  Pipes pipes;
  for (const auto& [name, pipe] :
       {std::pair("orders", &pipes.orders), {"grants", &pipes.grants}, {"receipts", &pipes.receipts}}) {
    const std::string path = folder / name;
    // With both ends, so that neither an open nor a write depends on the app.
    if (::mkfifo(path.c_str(), 0600) == 0) *pipe = os::open_file(path, O_RDWR | O_NONBLOCK);
    if (!*pipe) return os::cannot("make the pipe " + path);
  }
  return pipes;
}

Desk::Desk(const os::ProcessId& app, const Tokens& tokens, Pipes pipes, os::Native bell)
    : app_(app),
      tokens_(tokens),
      pipes_(std::move(pipes)),
      bell_(bell),
      resting_(tokens.mark_for(tokens.resting())) {
  // The child of another app must stay in that one's sight.
  if (const auto outer = os::wardens_mark_on(app.pid); outer && os::inspect(outer->author)) resting_ = *outer;
  thread_ = os::start_thread([this] { serve(); });
}

void Desk::close() {
  if (!thread_.joinable()) return;
  os::write_all(pipes_.orders.native(), std::string(farewell) + "\n");
  thread_.join();
}

Desk::News Desk::take_news() {
  const std::lock_guard lock(mutex_);
  return {std::exchange(news_.events, {}), news_.app_images, news_.uses_variable};
}

// `poll` does not work on a named pipe of macOS's, where nothing is ever held.
void Desk::serve() {
  const int orders = pipes_.orders.fd();
  ::fcntl(orders, F_SETFL, 0);
  std::string unread;
  std::array<char, 4096> buffer;
  while (!closing_) {
    if (held_) {
      const Duration held_for = os::since(held_->since);
      const Duration pause = waiting_ != 0 ? Duration(1) + held_for / 8 : time_to_fork / 20;
      pollfd readable{orders, POLLIN, 0};
      const bool is_hopeless = waiting_ == 0 && held_for > time_to_fork;
      if (::poll(&readable, 1, is_hopeless ? -1 : static_cast<int>(pause.count())) == 0) check_on_holder();
      if (readable.revents == 0) {
        grant_to_next();
        continue;
      }
    }
    unread += os::read_some(orders, buffer);
    const std::size_t whole = unread.rfind('\n') + 1;
    for (const std::string_view order : text::split(std::string_view(unread).substr(0, whole), '\n'))
      obey(order);
    unread.erase(0, whole);
    if (held_ && waiting_ != 0) check_on_holder();
    grant_to_next();
  }
}

void Desk::obey(std::string_view order) {
  auto words = text::split(order, ' ');
  words.resize(4);
  const Token token = text::to_number<Token>(words[1]).value_or(0);
  const int number = text::to_number<int>(words[2]).value_or(0);
  if (words[0] == "mark") {
    ++waiting_;
    const os::ThreadNumber thread = to_thread(words[1]);
    askers_.insert(thread);
    doubted_.erase(thread);
    if (held_ && marked_child_of(thread)) doubted_.insert(thread);
  } else if (words[0] == "nested") {
    doubted_.insert(to_thread(words[1]));
  } else if (words[0] == "forked") {
    if (const auto thread = to_thread(words[3]); thread != unknown_thread) askers_.erase(thread);
    unused_.erase(token);
    if (held_ && held_->token == token) take_mark_back();
    os::write_all(pipes_.receipts.native(), "\n");
    if (tokens_.has(token)) tell(Forked{token, number});
  } else if (words[0] == "signalled") {
    tell(Signalled{text::to_number<os::Pid>(words[1]).value_or(0), number});
  } else if (words[0] == "ended") {
    tell(Ended{token});
  } else if (words[0] == "attach") {
    if (words[1] == "fork") {
      // It is an app of its own, and its parent's warden must not take its children for the parent's.
      resting_ = tokens_.mark_for(tokens_.resting());
      os::put_wardens_mark(os::own_pid(), resting_);
    }
    if (!held_) put(resting_);
    const std::lock_guard lock(mutex_);
    news_.app_images.insert(os::image_of(app_.pid));
    os::write_all(pipes_.receipts.native(), "\n");
  } else if (words[0] == farewell) {
    closing_ = true;
  }
}

void Desk::tell(Event event) {
  const bool can_wait = std::holds_alternative<Forked>(event);
  const std::lock_guard lock(mutex_);
  if (!can_wait || news_.events.empty()) os::write_all(bell_, {can_wait ? &plain_bell : &urgent_bell, 1});
  news_.events.push_back(event);
}

bool Desk::put(os::Mark mark) { return os::is_alive(app_) && os::put_wardens_mark(app_.pid, mark); }

void Desk::grant_to_next() {
  void_dropped_grants();
  while (!held_ && waiting_ != 0) grant();
}

void Desk::grant() {
  const Token token = tokens_.nth(granted_++);
  if (unused_.empty() && put(tokens_.mark_for(token))) {
    held_ = {token};
  } else {
    const std::lock_guard lock(mutex_);
    news_.uses_variable = true;
  }
  --waiting_;
  unused_.insert(token);
  const std::string digits = std::to_string(token);
  const std::string answer = (held_ ? "m" : "v") + std::string(token_digits - digits.size(), '0') + digits;
  // If dropped grants have filled the pipe, one of those will do.
  [[maybe_unused]] const auto full = ::write(pipes_.grants.fd(), answer.data(), answer.size());
  tell(Forked{token, 0});
}

std::optional<os::Pid> Desk::marked_child_of(os::ThreadNumber thread) const {
  for (const os::Pid child : os::children_of_thread(app_.pid, thread)) {
    if (os::wardens_mark_on(child) == tokens_.mark_for(held_->token)) return child;
  }
  return std::nullopt;
}

/// A synchronous call says nothing until its child has ended, so the child itself is the sign of the fork.
void Desk::check_on_holder() {
  for (const os::ThreadNumber thread : askers_) {
    const auto child = doubted_.contains(thread) ? std::nullopt : marked_child_of(thread);
    if (!child) continue;
    tell(Forked{held_->token, *child});
    askers_.erase(thread);
    unused_.erase(held_->token);
    return take_mark_back();
  }
  if (waiting_ != 0 && os::since(held_->since) >= time_to_fork) take_mark_back();
}

/// A thread that is ended or interrupted leaves its grant unread or unused. Nobody says who has read which,
/// so they are void only once no thread is in a spawn.
void Desk::void_dropped_grants() {
  if (unused_.empty() || askers_.contains(unknown_thread)) return;
  std::erase_if(askers_, [&](os::ThreadNumber thread) { return os::has_ended(app_.pid, thread); });
  if (!askers_.empty()) return;
  waiting_ = 0;
  std::array<char, PIPE_BUF / grant_size * grant_size> unread;
  while (::read(pipes_.grants.fd(), unread.data(), unread.size()) > 0) {
  }
  // A newcomer may have read one first, but it has asked before that.
  if (pollfd asked{pipes_.orders.fd(), POLLIN, 0}; ::poll(&asked, 1, 0) != 0) return;
  unused_.clear();
  if (held_) take_mark_back();
}

void Desk::take_mark_back() {
  held_.reset();
  put(resting_);
}

}  // namespace paddock::warden
