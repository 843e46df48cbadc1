#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "os/file/file.hpp"
#include "os/file/scratch.hpp"
#include "os/loop/stream.hpp"
#include "os/system/error.hpp"
#include "os/system/posix.hpp"
#include "terminal/shell_link.hpp"
#include "text/strings.hpp"

namespace paddock::terminal {
namespace {

constexpr std::string_view traps_doubt = "the shell has traps set";

/// Before 3.13 no variable names Python's history file, but it leaves that alone if there is a history
/// already.
constexpr std::string_view python_start_up = R"(import os as __os, sys as __sys
if __sys.version_info < (3, 13) and "readline" in __sys.modules:
    __sys.modules["readline"].add_history("")
if __os.path.isfile(__os.environ.get("__paddock_python", "")):
    with open(__os.environ["__paddock_python"], "rb") as __file:
        exec(compile(__file.read(), __file.name, "exec"))
    del __file
del __os, __sys
)";

/// A line from the hooks: one of their words, or the shell's own listing of macros, watchers or traps.
std::string_view doubt_in(std::string_view line) {
  if (line == "handlers") return "the shell has prompt hooks of the user's";
  if (line == "timer") return "the shell has a timer set";
  if (line == "streams") return "the shell's standard streams are redirected";
  if (line == "editor") return "the shell has no line editor";
  if (line == "unmarked") return "the shell's prompt cannot be marked";
  if (line == "old") return "bash is older than 4.4";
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
  FifoLink(os::Scratch scratch, Handlers handlers)
      : scratch_(std::make_shared<os::Scratch>(std::move(scratch))), handlers_(std::move(handlers)) {}

  ~FifoLink() override {
    os::when_unlocked([scratch = std::move(scratch_)]() mutable { scratch.reset(); });
  }

  Result<void> install(Command& command) {
    auto& argv = command.argv;
    command.env["HISTFILE"] = file("history");
    if (auto kept = command.preset == Preset::none ? Result<void>() : keep_other_histories(command.env);
        !kept)
      return kept;
    // `env` may stand before a shell, and may clear all that we set.
    auto program = argv.begin();
    if (argv[0] == "env" || argv[0].ends_with("/env")) {
      for (++program; program != argv.end() && (program->starts_with('-') || text::contains(*program, "="));
           ++program) {
        if ((*program == "-u" || *program == "-C") && program + 1 != argv.end()) ++program;
      }
    }
    const Dialect* const shell = program == argv.end() ? nullptr : Dialect::of(*program);
    auto start =
        shell != nullptr ? shell->start({program + 1, argv.end()}, folder(), command.env) : std::nullopt;
    if (!start) {
      // A zsh may be on its way, and only its hooks can overrule the history file that its user's files name.
      if (std::ranges::none_of(argv, [](const std::string& word) { return text::contains(word, "zsh"); }))
        return {};
      command.env["__paddock_zdotdir"] = inherited(command.env, "ZDOTDIR");
      command.env["ZDOTDIR"] = folder();
      return write(zsh_dialect().hooks_file(), zsh_dialect().hooks(folder()));
    }
    const bool direct = program == argv.begin();
    const std::string path = *program;
    argv.erase(program, argv.end());
    if (direct) {
      dialect_ = shell;
      for (const auto& [name, value] : start->variables) command.env[name] = value;
    } else {
      argv.insert(argv.end(), {"HISTFILE=" + file("history"), "fish_history="});
      for (const auto& [name, value] : start->variables) argv.push_back(name + "=" + value.value_or(""));
    }
    argv.push_back(path);
    argv.insert(argv.end(), start->options.begin(), start->options.end());
    return furnish();
  }

  [[nodiscard]] const Dialect* dialect() const override { return dialect_; }
  [[nodiscard]] std::string folder() const override { return scratch_->path(); }

  void listen(os::Loop& loop) override {
    if (dialect_ == nullptr) return;
    reader_.emplace(loop, std::move(questions_),
                    os::Reader::Handlers{[this](std::string_view bytes) { hear(bytes); }, {}});
    reader_->pause(true);
  }

  void begin_answering() override {
    if (reader_) reader_->pause(false);
  }

  void repair(os::Loop& loop) override {
    if (!reader_ || (os::names_file(file("answer"), answers_) && ::access(file("ask").c_str(), F_OK) == 0))
      return;
    reader_->catch_up();
    if (!scratch_->restore() || !furnish()) return;
    try {
      listen(loop);
      begin_answering();
    } catch (const std::system_error&) {
      ::unlink(file("ask").c_str());  // The shell then asks nothing, and its prompts are only counted.
    }
  }

  Result<std::string> carry(std::string_view text) override {
    const std::string lines = text::replace_all(text, "\r\n", "\n");
    std::string line = lines.substr(0, lines.find_last_not_of('\n') + 1);
    if (line.empty()) return line;
    // History recorders, which live in such hooks, pass over a line that begins with a space.
    const std::string unrecorded = has_users_hooks_ ? " " : "";
    if (!editor_rewrites_ && dialect_->survives_typing(line)) return unrecorded + line;
    if (text::contains(lines, std::string(1, '\0')))
      return fail(ErrorCode::invalid_argument, "a command cannot hold a NUL character");
    // Before bash 5, Ctrl-C ends only the present command of a sourced file.
    return write("command", needs_braces_ ? "{ " + lines + "\n}\n" : lines + "\n").map([&] {
      return unrecorded + dialect_->line_to_run_file();
    });
  }

 private:
  [[nodiscard]] std::string file(const std::string& name) const { return scratch_->path() / name; }

  Result<void> keep_other_histories(Environment& env) const {
    for (const std::string name :
         {"PYTHON_HISTORY", "NODE_REPL_HISTORY", "PSQL_HISTORY", "MYSQL_HISTFILE", "SQLITE_HISTORY",
          "REDISCLI_HISTFILE", "GDBHISTFILE", "R_HISTFILE", "LESSHISTFILE"})
      env.try_emplace(name, file(name));
    if (const std::string users = inherited(env, "PYTHONSTARTUP"); !users.empty())
      env["__paddock_python"] = users;
    env["PYTHONSTARTUP"] = file("startup.py");
    return write("startup.py", python_start_up);
  }

  /// With every dialect's hooks, since a shell may replace itself with another.
  Result<void> furnish() {
    if (dialect_ != nullptr) {
      questions_ = make_fifo("ask");
      if (questions_) answers_ = make_fifo("answer");
      if (!questions_ || !answers_) return os::cannot("make a FIFO in " + folder());
    }
    for (const Dialect* shell : Dialect::all()) {
      if (auto written = write(shell->hooks_file(), shell->hooks(folder())); !written) return written;
    }
    return {};
  }

  /// Open for both reading and writing, so that the shell's coming and going never shows as an end.
  os::Handle make_fifo(const char* name) const {
    ::unlink(file(name).c_str());
    return ::mkfifo(file(name).c_str(), 0600) == 0 ? os::open_file(file(name), O_RDWR | O_NONBLOCK)
                                                   : os::Handle();
  }

  Result<void> write(const std::string& name, std::string_view content) const {
    const os::Handle made = os::create_file(file(name));
    if (!made || !os::write_all(made.native(), content)) return os::cannot("write " + file(name));
    return {};
  }

  void hear(std::string_view bytes) {
    constexpr std::size_t longest_line = 4096;
    for (const char byte : bytes) {
      if (byte != '\n' && line_.size() < longest_line) line_ += byte;
      if (byte == '\n' && !line_.empty()) hear_line(std::exchange(line_, {}));
    }
  }

  /// A message ends with `? NUMBER KIND ARGUMENT…`.
  void hear_line(const std::string& line) {
    auto words = text::split(line, ' ');
    const auto number =
        words.size() >= 3 && words[0] == "?" ? text::to_number<std::uint64_t>(words[1]) : std::nullopt;
    if (!number) return hear_doubt(line);
    words.resize(6);
    Question question = std::exchange(next_, {});
    std::string token;
    if (words[2] == "prompt") {
      has_users_hooks_ = std::exchange(has_named_hooks_, false) || question.has_traps;
      question.number = *number;
      question.status = text::to_number<int>(words[4]);
      if (words[3] != "marks")
        question.showing = words[3] == "echo" ? Question::Showing::no_start_mark : Question::Showing::nothing;
      token = handlers_.on_question(question);
    } else if (words[2] == "readonly") {
      handlers_.on_farewell("PROMPT_COMMAND is read-only");
    } else if (const Dialect* const shell = Dialect::of(words[3]); shell != nullptr && words[2] == "hello") {
      token = handlers_.on_greeting(*shell, text::to_number<os::Pid>(words[4]).value_or(0));
      if (!token.empty()) {
        dialect_ = shell;
        needs_braces_ = text::to_number<int>(words[5]).value_or(500) < 500;
        editor_rewrites_ = false;
      }
    }
    const std::string reply = std::to_string(*number) + " " + token + "\n";
    [[maybe_unused]] const auto full = ::write(answers_.fd(), reply.data(), reply.size());
  }

  void hear_doubt(const std::string& line) {
    if (line == "rewrites") {
      editor_rewrites_ = true;
      return;
    }
    if (line == "handlers") has_named_hooks_ = true;
    const std::string_view doubt = doubt_in(line);
    if (next_.doubt.empty()) next_.doubt = doubt;
    next_.has_traps = next_.has_traps || doubt == traps_doubt;
    next_.has_editor = next_.has_editor && line != "editor";
  }

  std::shared_ptr<os::Scratch> scratch_;
  Handlers handlers_;
  const Dialect* dialect_ = nullptr;
  std::optional<os::Reader> reader_;
  os::Handle questions_;  ///< Until the reader takes it.
  os::Handle answers_;
  std::string line_;
  Question next_;
  bool has_named_hooks_ = false;  ///< In the message that is being heard.
  bool has_users_hooks_ = false;
  bool needs_braces_ = false;
  bool editor_rewrites_ = false;
};

}  // namespace

Result<std::unique_ptr<ShellLink>> ShellLink::open(Command& command, const Handlers& handlers) {
  // Even a bash without start-up files cuts the history file short as it starts. With these, it and fish have
  // none.
  command.env["HISTFILE"] = "";
  command.env["fish_history"] = "";
  auto scratch = os::Scratch::make();
  if (!scratch)
    return Dialect::of(command.argv[0]) != nullptr ? fail(scratch.error())
                                                   : Result<std::unique_ptr<ShellLink>>();
  auto link = std::make_unique<FifoLink>(std::move(*scratch), handlers);
  if (auto made = link->install(command); !made) return fail(made.error());
  return link;
}

}  // namespace paddock::terminal
