#pragma once

// What a command line of `docker`, `podman` or `docker-compose` asks for. It does no I/O.

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace paddock::engine {

inline constexpr std::array<std::string_view, 3> client_names{"docker", "podman", "docker-compose"};

using Words = std::vector<std::string>;

struct Invocation {
  enum class Kind {
    run,
    start,    ///< Or restart.
    compose,  ///< Its up, start, restart or run.
  };
  /// Nothing for one that starts no container, or that has an option which we cannot read past.
  static std::optional<Invocation> of(std::string_view client, const Words& arguments);

  Kind kind = Kind::run;
  Words engine_options{};
  Words compose{};  ///< The words that lead to compose's subcommand, after the engine's options.
  std::string verb{};
  std::size_t after_verb = 0;  ///< An index into the arguments.
  /// The containers or services that it names.
  Words operands{};
  std::string name{};  ///< What it calls the container that its `run` makes.
  Words files{};       ///< Those from which compose reads the project.
  bool with_dependencies = true;
};

}  // namespace paddock::engine
