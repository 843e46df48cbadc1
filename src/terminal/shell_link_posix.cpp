#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "os/file/file.hpp"
#include "os/file/scratch.hpp"
#include "os/host/host.hpp"
#include "os/loop/stream.hpp"
#include "os/system/error.hpp"
#include "os/system/posix.hpp"
#include "terminal/hooks.hpp"
#include "terminal/shell_link.hpp"
#include "terminal/shell_start.hpp"
#include "text/strings.hpp"

namespace paddock::terminal {
namespace {

using Shell = ShellStart::Shell;

std::string quote(std::string_view word) { return "'" + text::replace_all(word, "'", R"('\'')") + "'"; }

std::string_view name(ShellStart::Files files) {
  switch (files) {
    case ShellStart::Files::rc: return "rc";
    case ShellStart::Files::login: return "login";
    case ShellStart::Files::none: break;
  }
  return "none";
}

constexpr std::string_view traps_doubt = "the shell has traps set";

/// A line from the hooks: one of their words, or the shell's own listing of macros, watchers or traps.
std::string_view doubt_in(std::string_view line) {
  if (line == "handlers") return "the shell has prompt hooks of the user's";
  if (line == "timer") return "the shell has a timer set";
  if (line == "streams") return "the shell's standard streams are redirected";
  if (line == "editor") return "the shell has no line editor";
  if (line.starts_with("zle -F")) return "the line editor watches a descriptor";
  if (!line.starts_with('"')) return traps_doubt;
  const std::string_view macro = line.substr(std::min(line.size(), line.find("\": \"")));
  const auto has = [&](std::string_view key) { return text::contains(macro, key); };
  return std::ranges::any_of(std::array{"\\C-m", "\\C-j", "\\C-o", "\\n", "\\r"}, has)
             ? "a readline macro can press Enter"
             : "";
}

class FifoLink final : public ShellLink {
 public:
  FifoLink(os::Scratch scratch, Shell shell, std::string nonce, Answer answer)
      : scratch_(std::make_shared<os::Scratch>(std::move(scratch))),
        shell_(shell),
        nonce_(std::move(nonce)),
        answer_(std::move(answer)) {}

  ~FifoLink() override {
    os::when_unlocked([scratch = std::move(scratch_)]() mutable { scratch.reset(); });
  }

  Result<void> make_fifos() {
    questions_ = make_fifo("ask");
    if (questions_) answers_ = make_fifo("answer");
    if (!answers_) return os::cannot("make a FIFO in " + folder());
    return {};
  }

  void listen(os::Loop& loop) override {
    reader_.emplace(loop, std::move(questions_),
                    os::Reader::Handlers{[this](std::string_view bytes) { hear(bytes); }, {}});
    reader_->pause(true);
  }

  Result<void> install(const ShellStart& start, Command& command) const {
    std::string script = "__paddock_dir=" + quote(folder()) + " __paddock_nonce=" + nonce_ +
                         " __paddock_startup=" + std::string(name(start.files)) + "\n";
    // The hooks give the variable its own value back.
    const auto borrow = [&](const char* variable, std::string value, const std::string& kept_in) {
      const auto own = command.env.contains(variable) ? command.env[variable] : os::variable(variable);
      if (own) script += kept_in + "=" + quote(*own) + "\n";
      command.env[variable] = std::move(value);
    };
    command.argv.resize(1);
    command.argv.insert(command.argv.end(), start.options.begin(), start.options.end());
    // Even a bash without start-up files cuts the history file short as it starts.
    command.env["HISTFILE"] = file("history");
    if (shell_ == Shell::zsh) {
      borrow("ZDOTDIR", folder(), "__paddock_zdotdir");
      command.argv.emplace_back("-i");
      return write(".zshenv", script.append(hooks::zsh));
    }
    // `source` would look for a bare name in PATH.
    const bool bare = !start.rcfile.empty() && !text::contains(start.rcfile, "/");
    script += "__paddock_rcfile=" + quote((bare ? "./" : "") + start.rcfile) + "\n";
    if (start.files == ShellStart::Files::none) {
      // With --rcfile, many builds of bash read the system's file as well.
      borrow("PROMPT_COMMAND", "\\builtin source " + quote(file("bashrc")), "__paddock_handler");
      command.argv.insert(command.argv.end(), {"--norc", "-i"});
    } else {
      command.argv.insert(command.argv.end(), {"--rcfile", file("bashrc"), "-i"});
    }
    return write("bashrc", script.append(hooks::bash));
  }

  void begin_answering() override { reader_->pause(false); }
  [[nodiscard]] std::string folder() const override { return scratch_->path(); }

  Result<std::string> carry(std::string_view text) override {
    const std::string lines = text::replace_all(text, "\r\n", "\n");
    std::string line = lines.substr(0, lines.find_last_not_of('\n') + 1);
    if (survives_typing(line)) return line;
    if (text::contains(lines, std::string(1, '\0')))
      return fail(ErrorCode::invalid_argument, "a command cannot hold a NUL character");
    // Before bash 5, Ctrl-C ends only the present command of a sourced file.
    return write("command", needs_braces_ ? "{ " + lines + "\n}\n" : lines + "\n").map([] {
      return std::string(R"(\builtin source "$__paddock_dir/command")");
    });
  }

 private:
  [[nodiscard]] std::string file(const char* name) const { return scratch_->path() / name; }

  /// Open for both reading and writing, so that the shell's coming and going never shows as an end.
  os::Handle make_fifo(const char* name) const {
    return ::mkfifo(file(name).c_str(), 0600) == 0 ? os::open_file(file(name), O_RDWR | O_NONBLOCK)
                                                   : os::Handle();
  }

  Result<void> write(const char* name, std::string_view content) const {
    const os::Handle made = os::create_file(file(name));
    if (!made || !os::write_all(made.native(), content)) return os::cannot("write " + file(name));
    return {};
  }

  /// History expansion, completion, the editor's keys and the locale all act on what is typed.
  [[nodiscard]] bool survives_typing(std::string_view line) const {
    constexpr std::size_t longest = 1000;
    const auto inert = [&](char c) {
      return c >= ' ' && c <= '~' && c != '!' && (c != '#' || shell_ == Shell::bash);
    };
    if (editor_rewrites_) return line.empty();
    return line.size() <= longest && !line.starts_with('^') && std::ranges::all_of(line, inert);
  }

  void hear(std::string_view bytes) {
    constexpr std::size_t longest_line = 4096;
    for (const char byte : bytes) {
      if (byte != '\n' && line_.size() < longest_line) line_ += byte;
      if (byte == '\n' && !line_.empty()) hear_line(std::exchange(line_, {}));
    }
  }

  void hear_line(const std::string& line) {
    if (line == "rewrites" || line == "muted") {
      (line == "muted" ? next_.muted : editor_rewrites_) = true;
      return;
    }
    const auto words = text::split(line, ' ');
    if (words.size() < 3 || words[0] != nonce_) {
      const std::string_view doubt = doubt_in(line);
      if (next_.doubt.empty()) next_.doubt = doubt;
      next_.has_traps = next_.has_traps || doubt == traps_doubt;
      return;
    }
    Question question = std::exchange(next_, {});
    question.kind = Question::Kind::greeting;
    if (words[2] == "prompt") question.kind = Question::Kind::prompt;
    if (words[2] == "unmarked") question.kind = Question::Kind::unmarked_prompt;
    if (words[2] == "bash" && words.size() == 5) {
      const std::pair version(text::to_number<int>(words[3]), text::to_number<int>(words[4]));
      needs_braces_ = version.first < 5;
      if (version.first < 4 || (version.first == 4 && version.second < 4))
        question = {Question::Kind::farewell, "bash is older than 4.4"};
    }
    if (words[2] == "readonly") question = {Question::Kind::farewell, "PROMPT_COMMAND is read-only"};
    const std::string reply = std::string(words[1]) + " " + answer_(question) + "\n";
    [[maybe_unused]] const auto full = ::write(answers_.fd(), reply.data(), reply.size());
  }

  std::shared_ptr<os::Scratch> scratch_;
  Shell shell_;
  std::string nonce_;
  Answer answer_;
  std::optional<os::Reader> reader_;
  os::Handle questions_;  ///< Until the reader takes it.
  os::Handle answers_;
  std::string line_;
  Question next_;
  bool needs_braces_ = false;
  bool editor_rewrites_ = false;
};

}  // namespace

Result<std::unique_ptr<ShellLink>> ShellLink::open(Command& command, const std::string& nonce,
                                                   const Answer& answer) {
  const auto start = ShellStart::recognise(command.argv);
  if (!start) return nullptr;
  auto scratch = os::Scratch::make();
  if (!scratch) return fail(scratch.error());
  auto link = std::make_unique<FifoLink>(std::move(*scratch), start->shell, nonce, answer);
  if (auto made = link->make_fifos().and_then([&] { return link->install(*start, command); }); !made)
    return fail(made.error());
  return link;
}

}  // namespace paddock::terminal
