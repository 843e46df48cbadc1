#include "engine/invocation.hpp"

#include <algorithm>
#include <span>

#include "text/strings.hpp"

namespace paddock::engine {
namespace {

/// Each list has a space on both sides of every name.
struct Options {
  std::string_view with_value;
  std::string_view without_value{};  ///< If it is empty, all others have none.
};

constexpr Options global_options{
    " --config -c --context -H --host -l --log-level --tlscacert --tlscert --tlskey --cgroup-manager "
    "--conmon "
    "--connection --events-backend --hooks-dir --identity --imagestore --module --network-cmd-path "
    "--network-config-dir --root --runroot --runtime --runtime-flag --ssh --storage-driver --storage-opt "
    "--tmpdir --url --volumepath ",
    " -D --debug --tls --tlsverify -r --remote --syslog --transient-store "};
constexpr Options compose_options{
    " -f --file -p --project-name --project-directory --env-file --profile --ansi --progress --parallel ",
    " --compatibility --all-resources --no-ansi --verbose "};
constexpr Options start_options{
    " -t --time --timeout -s --signal --detach-keys --checkpoint --checkpoint-dir -f --filter --cidfile "};
constexpr Options up_options{
    " -t --timeout --attach --no-attach --exit-code-from --pull --scale --wait-timeout "};
constexpr Options one_off_options{
    " --cap-add --cap-drop --entrypoint -e --env --env-from-file -l --label --name -p --publish --pull -u "
    "--user "
    "-v --volume -w --workdir "};

class Reader {
 public:
  explicit Reader(const Words& words) : words_(words) {}

  /// Up to the next operand. Nothing at an option that is not known.
  std::optional<Words> options(Options known) {
    Words taken;
    while (at_ < words_.size() && words_[at_].starts_with('-')) {
      const std::string& word = taken.emplace_back(words_[at_++]);
      const std::string name = word.starts_with("--") ? word.substr(0, word.find('=')) : word.substr(0, 2);
      if (text::lists_word(known.with_value, name)) {
        if (name == word && at_ < words_.size()) taken.push_back(words_[at_++]);
      } else if (!known.without_value.empty() && !text::lists_word(known.without_value, name)) {
        return std::nullopt;
      }
    }
    return taken;
  }

  Words operands(Options known, std::size_t most = SIZE_MAX) {
    Words found;
    for (options(known); at_ < words_.size() && found.size() < most; options(known)) found.push_back(next());
    return found;
  }

  std::string next() { return at_ < words_.size() ? words_[at_++] : ""; }
  [[nodiscard]] std::size_t place() const { return at_; }

 private:
  const Words& words_;
  std::size_t at_ = 0;
};

Words values_among(const Words& options, const std::string& name) {
  Words values;
  for (std::size_t at = 0; at < options.size(); ++at) {
    const std::string& word = options[at];
    if (word == name && at + 1 < options.size()) values.push_back(options[at + 1]);
    if (word.starts_with(name + "=")) {
      values.push_back(word.substr(name.size() + 1));
    } else if (name.size() == 2 && word.size() > 2 && word.starts_with(name)) {
      values.push_back(word.substr(2));
    }
  }
  return values;
}

/// Among the options of `run`, most of which take a value. A mistake here can only make us miss the
/// container.
std::string name_among(std::span<const std::string> words) {
  constexpr std::string_view without_value =
      " --detach --interactive --tty --rm --init --privileged --read-only --publish-all --quiet --help "
      "--sig-proxy "
      "--no-healthcheck --oom-kill-disable --disable-content-trust --use-api-socket --replace --rmi "
      "--no-hosts "
      "--no-hostname --env-host --http-proxy --rootfs --read-only-tmpfs --tls-verify --unsetenv-all "
      "--passwd ";
  constexpr std::string_view option = "--name";
  std::string name;
  for (std::size_t at = 0; at < words.size() && words[at].starts_with('-'); ++at) {
    const std::string& word = words[at];
    if (word == option && at + 1 < words.size()) name = words[at + 1];
    if (word.starts_with(std::string(option) + "=")) name = word.substr(option.size() + 1);
    const bool value_follows = word.starts_with("--")
                                   ? !text::contains(word, "=") && !text::lists_word(without_value, word)
                                   : word.find_first_not_of("ditPq", 1) == word.size() - 1;
    if (value_follows) ++at;
  }
  return name;
}

}  // namespace

std::optional<Invocation> Invocation::of(std::string_view client, const Words& arguments) {
  Reader reader(arguments);
  Invocation call;
  if (client != "docker-compose") {
    const auto options = reader.options(global_options);
    if (!options) return std::nullopt;
    call.engine_options = *options;
    call.verb = reader.next();
    if (call.verb == "container") call.verb = reader.next();
    if (call.verb == "compose") call.compose.push_back(call.verb);
  }
  if (client == "docker-compose" || call.verb == "compose") {
    const auto options = reader.options(compose_options);
    if (!options) return std::nullopt;
    call.kind = Kind::compose;
    for (const char* const name : {"-f", "--file", "--env-file"}) {
      for (std::string& file : values_among(*options, name)) call.files.push_back(std::move(file));
    }
    call.compose.insert(call.compose.end(), options->begin(), options->end());
    call.verb = reader.next();
  }
  call.after_verb = reader.place();
  const bool starts = call.verb == "start" || call.verb == "restart";
  if (call.kind == Kind::compose) {
    if (!starts && call.verb != "up" && call.verb != "run") return std::nullopt;
    if (std::ranges::count(arguments, "--dry-run") + std::ranges::count(arguments, "--no-start") != 0)
      return std::nullopt;
    if (call.verb == "run") {
      for (std::string& name : values_among(reader.options(one_off_options).value_or(Words()), "--name"))
        call.name = std::move(name);
    }
    call.operands = call.verb == "run" ? reader.operands(one_off_options, 1) : reader.operands(up_options);
    call.with_dependencies = std::ranges::count(arguments, "--no-deps") == 0;
  } else if (starts) {
    call.kind = Kind::start;
    call.operands = reader.operands(start_options);
  } else if (call.verb == "run") {
    call.name = name_among(std::span(arguments).subspan(call.after_verb));
    // It fails for want of a name, and must not succeed by ours.
    if (call.name.empty() && client == "podman" && std::ranges::count(arguments, "--replace") != 0)
      return std::nullopt;
  } else {
    return std::nullopt;
  }
  return call;
}

}  // namespace paddock::engine
