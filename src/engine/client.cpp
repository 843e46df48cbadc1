#include "engine/client.hpp"

#include <algorithm>
#include <span>

#include "text/strings.hpp"
#include "text/utf8.hpp"

namespace paddock::engine {
namespace {

/// Both clients read it alike. Each field has a dot in front, so that none is empty.
constexpr const char* fields_of_sight =
    "{{.ID}}|.{{.Name}}|.{{.Config.Image}}|.{{.State.Status}}|.{{json .State.StartedAt}}|.{{.RestartCount}}|"
    ".{{json .Config.StopTimeout}}|.{{.HostConfig.RestartPolicy.Name}}|"
    ".{{range $port, $places := .NetworkSettings.Ports}}{{range $places}}{{.HostPort}}:{{$port}} "
    "{{end}}{{end}}|"
    R"(.{{index .Config.Labels "com.docker.compose.oneoff"}}|.{{index .Config.Labels "com.docker.compose.service"}})";
enum Field : std::size_t {
  id,
  name,
  image,
  status,
  started_at,
  restarts,
  stop_timeout,
  policy,
  ports,
  one_off,
  service
};

/// Of `"2026-01-31T12:00:00.123456789+01:00"`, with the quotes.
wire::Moment read_moment(std::string_view quoted) {
  using namespace std::chrono;
  constexpr std::size_t to_the_second = 20;
  if (quoted.size() < to_the_second + 2) return {};
  const auto number = [&](std::size_t at, std::size_t size) {
    return text::to_number<int>(quoted.substr(at, size)).value_or(0);
  };
  const std::size_t zone = std::min(quoted.find_first_of("Z+-", to_the_second), quoted.size() - 1);
  std::string fraction(zone > to_the_second ? quoted.substr(to_the_second + 1, zone - to_the_second - 1)
                                            : "");
  fraction.resize(3, '0');
  const minutes offset(quoted.size() > zone + 5 ? 60 * number(zone + 1, 2) + number(zone + 4, 2) : 0);
  return sys_days(year(number(1, 4)) / number(6, 2) / number(9, 2)) + hours(number(12, 2)) +
         minutes(number(15, 2)) + seconds(number(18, 2)) +
         Duration(text::to_number<int>(fraction).value_or(0)) - (quoted[zone] == '-' ? -offset : offset);
}

std::optional<Sight> read_sight(std::string_view line) {
  auto fields = text::split(line, '|');
  if (fields.size() <= service) return std::nullopt;
  for (std::size_t at = name; at < fields.size(); ++at) fields[at].remove_prefix(1);
  if (fields[name].starts_with('/')) fields[name].remove_prefix(1);
  Sight sight{.ward = {.container = {std::string(fields[id]), text::one_line(fields[name]),
                                     text::one_line(fields[image])},
                       .started_at = read_moment(fields[started_at]),
                       .restarts = text::to_number<std::uint32_t>(fields[restarts]).value_or(0)},
              .is_running = text::lists_word(" running paused restarting stopping ", fields[status]),
              .is_meant_to_last = fields[policy] == "always" || fields[policy] == "unless-stopped",
              .service = std::string(fields[service]),
              .is_one_off = fields[one_off] == "True"};
  // A negative one never ends.
  constexpr std::uint32_t longest_awaited = 600;
  if (const auto seconds = text::to_number<int>(fields[stop_timeout]))
    sight.ward.stop_timeout =
        std::chrono::seconds(std::min(static_cast<std::uint32_t>(*seconds), longest_awaited));
  std::vector<std::uint16_t>& published = sight.ward.container.ports;
  for (const std::string_view pair : text::split(sight.is_running ? fields[ports] : "", ' ')) {
    const auto port = text::to_number<std::uint16_t>(pair.substr(0, pair.find(':'))).value_or(0);
    if (port != 0 && pair.ends_with("/tcp") && std::ranges::count(published, port) == 0)
      published.push_back(port);
  }
  return sight;
}

}  // namespace

std::optional<std::vector<Sight>> look(const wire::Claim& claim, const Words& filters) {
  Words listing = claim.engine + Words{"ps", "--all", "--no-trunc", "--format", "table {{.ID}}"};
  for (const std::string& filter : filters) listing.push_back("--filter=" + filter);
  // `inspect` fails alike for a container that has gone and for an engine that has, so the list comes first.
  for (std::string last_list;;) {
    const Answer listed = run_client(listing, claim.environment);
    // podman exits with 0 when it is told to end, so only the heading shows that a list is one.
    const auto lines = text::split(listed.output, '\n');
    if (!listed.succeeded || lines.empty()) return std::nullopt;
    if (lines.size() == 1) return std::vector<Sight>();
    if (std::exchange(last_list, listed.output) == listed.output) return std::nullopt;
    Words inspection = claim.engine + Words{"container", "inspect", "--format", fields_of_sight};
    for (const std::string_view found : std::span(lines).subspan(1))
      inspection.emplace_back(text::trim(found));
    const Answer inspected = run_client(inspection, claim.environment);
    if (!inspected.succeeded || inspected.output.empty()) continue;
    std::vector<Sight> sights;
    for (const std::string_view line : text::split(inspected.output, '\n')) {
      const auto sight = read_sight(line);
      if (!sight) return std::nullopt;
      sights.push_back(*sight);
    }
    return sights;
  }
}

}  // namespace paddock::engine
