// What a client sends, through the line reader and the whole server. No command can ever run: the runtime
// has been shut down, and has no keeper.
#include <algorithm>
#include <paddock/runtime.hpp>
#include <random>

#include "fuzz/fuzz.hpp"
#include "json/lines.hpp"
#include "mcp/server.hpp"

namespace paddock::fuzz {
namespace {

using json::Json;
using json::Line;

std::vector<Line> read_lines(std::string_view input, std::size_t chunk) {
  std::vector<Line> lines;
  json::LineReader reader([&](Line line) { lines.push_back(std::move(line)); });
  in_chunks(input, chunk, [&](std::string_view bytes) { reader.feed(bytes); });
  reader.finish();
  return lines;
}

std::size_t depth_of(const Json& value) {
  if (!value.is_structured()) return 0;
  std::size_t inner = 0;
  for (const Json& item : value) inner = std::max(inner, depth_of(item));
  return inner + 1;
}

void check_reader(const std::vector<Line>& lines, std::string_view input) {
  const auto same = [](const Line& one, const Line& other) {
    return one.fault == other.fault && one.why == other.why && one.value.dump() == other.value.dump();
  };
  require(std::ranges::equal(lines, read_lines(input, 1 + input.size() % 7), same),
          "chunking alters nothing");
  for (const Line& line : lines) {
    require(line.why.empty() == (line.fault == Line::Fault::none), "a fault has a reason");
    require(depth_of(line.value) <= json::LineReader::most_depth, "depth is bounded");
  }
}

class Service {
 public:
  Service()
      : runtime_({.keeper = "/dev/null/paddock-keeper",
                  .executor = [this](std::function<void()> task) { outbox_.post(std::move(task)); },
                  .state_folder = "/dev/null/paddock"}) {
    runtime_.shutdown();
    const auto started = runtime_.start({.argv = {"true"}});
    require(!started && started.error().code == ErrorCode::shut_down, "nothing can start");
  }

  std::vector<std::string> answer(std::string_view input) {
    std::vector<std::string> written;
    {
      mcp::Server server(runtime_, {.structured = input.size() % 2 == 0, .owner = "owner"}, outbox_,
                         [&](std::string_view line) { written.emplace_back(line); });
      server.feed(input);
      server.finish();
      require(outbox_.wait_below(1, std::chrono::minutes(1)), "the server comes to rest");
    }
    return written;
  }

 private:
  os::SerialQueue outbox_;
  Runtime runtime_;
};

/// Returns its id.
Json check_response(const Json& response) {
  require(response.is_object() && response.value("jsonrpc", "") == "2.0" &&
              response.value("id", Json(0)) != nullptr &&
              response.contains("result") != response.contains("error"),
          "a response has no null id, and a result or an error");
  if (response.contains("error")) {
    require(response["error"].at("code") != rpc::RpcError::internal_error,
            "no input causes an internal error");
    require(!response["error"].at("message").get<std::string>().empty(), "an error names its cause");
  }
  return response.value("id", Json());
}

void check_server(const std::vector<Line>& lines, std::string_view input) {
  static Service service;
  const std::vector<std::string> written = service.answer(input);
  require(written.size() <= lines.size(), "a line gets one answer at most");
  std::vector<Json> answered;
  for (const std::string& line : written) {
    require(line.find('\n') == line.size() - 1 && Json::accept(line), "an answer is one line of JSON");
    const Json answer = Json::parse(line);
    if (!answer.is_array()) {
      answered.push_back(check_response(answer));
      continue;
    }
    for (const Json& response : answer) check_response(response);
  }

  const auto cancels = [](const Line& line) {
    return line.value.dump().find("/cancelled") != std::string::npos;
  };
  if (std::ranges::any_of(lines, cancels)) return;
  for (const Line& line : lines) {
    if (!line.value.contains("method") || !line.value.contains("id")) continue;
    const Json& id = line.value["id"];
    if (!id.is_string() && !id.is_number()) continue;
    const auto answer = std::ranges::find(answered, id);
    require(answer != answered.end(), "each request is answered, unless it is cancelled");
    answered.erase(answer);
  }
}

/// Puts an awkward value in the place of one within `value`.
void replace_part(Json& value, std::minstd_rand& random) {
  static const Json awkward = Json::parse(
      R"([null, true, 0, -1, 1.5, 1e300, 2147483648, 9223372036854775807, 18446744073709551615, "", "7", "\u0000",
          "\u202e\n", "[\"a\"]", [], [""], [null], ["a", 1], {}, {"": ""}, {"a=b": 1}])");
  Json* part = &value;
  while (part->is_structured() && !part->empty() && random() % 16 != 0) {
    // Most of what a server looks at is in the parameters.
    const auto inner = part->find(part->contains("params") ? "params" : "arguments");
    const auto any = std::next(part->begin(), static_cast<std::ptrdiff_t>(random() % part->size()));
    part = &*(inner != part->end() && random() % 4 != 0 ? inner : any);
  }
  *part = awkward[random() % awkward.size()];
}

}  // namespace
}  // namespace paddock::fuzz

extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t room);

// Changing bytes nearly always spoils the JSON, so every other change is to a value.
extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t room,
                                               unsigned seed) {
  using namespace paddock::fuzz;
  std::minstd_rand random(seed);
  if (random() % 2 == 0) return LLVMFuzzerMutate(data, size, room);
  std::vector<Line> lines = read_lines({reinterpret_cast<const char*>(data), size}, size);
  if (lines.empty()) return LLVMFuzzerMutate(data, size, room);
  replace_part(lines[random() % lines.size()].value, random);
  std::string input;
  for (const Line& line : lines) input += line.value.dump() + '\n';
  return input.copy(reinterpret_cast<char*>(data), room);
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view input(reinterpret_cast<const char*>(data), size);
  const auto lines = paddock::fuzz::read_lines(input, size);
  paddock::fuzz::check_reader(lines, input);
  paddock::fuzz::check_server(lines, input);
  return 0;
}
