#include "rpc/arguments.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

#include "base/failure.hpp"
#include "text/strings.hpp"
#include "text/utf8.hpp"

namespace paddock::rpc {
namespace {

using Type = Parameter::Type;

constexpr std::size_t longest_text = std::size_t{1} << 20;

/// The value in its proper form, or the rest of a sentence that begins with the argument's name.
using Checked = tl::expected<Json, std::string>;

Checked refuse(std::string complaint) { return tl::unexpected(std::move(complaint)); }

/// Models often send `"5000"` and `"true"`.
Json unquoted(const Json& value) {
  if (!value.is_string()) return value;
  std::string words = value.get<std::string>();
  if (words == "True" || words == "False") words[0] = words[0] == 'T' ? 't' : 'f';
  return words.size() < 64 ? Json::parse(words, nullptr, false) : Json();
}

Checked check_number(const Parameter& parameter, const Json& value) {
  if (!value.is_number()) return refuse("must be a number");
  const double number = value.get<double>();
  const double bounded =
      std::clamp(number, static_cast<double>(parameter.least), static_cast<double>(parameter.most));
  if (parameter.type == Type::number && (bounded != number || std::floor(number) != number)) {
    const bool has_top = parameter.most != Parameter().most || number > bounded;
    return refuse("must be a whole number from " + std::to_string(parameter.least) +
                  (has_top ? " to " + std::to_string(parameter.most) : " up"));
  }
  return Json(static_cast<std::uint64_t>(bounded));
}

bool is_list_of_strings(const Json& value) {
  return value.is_array() &&
         std::all_of(value.begin(), value.end(), [](const Json& item) { return item.is_string(); });
}

Checked check_phrases(const Parameter& parameter, Json value) {
  constexpr std::size_t longest_phrase = 4096;
  if (value.is_string()) value = Json::array({std::move(value)});
  if (!is_list_of_strings(value)) return refuse("must be a string or a list of strings");
  if (std::cmp_greater(value.size(), parameter.most)) {
    return refuse("has too many entries (limit: " + std::to_string(parameter.most) + ")");
  }
  for (const Json& phrase : value) {
    const std::size_t size = phrase.get_ref<const std::string&>().size();
    if (size == 0) return refuse("cannot hold an empty string");
    if (size > longest_phrase) return refuse("holds a string that is too long (limit: 4 KiB)");
  }
  return value;
}

Checked check_environment(Json value) {
  if (!value.is_object()) return refuse("must be an object of names and values");
  for (const auto& [name, setting] : value.items()) {
    if (name.empty() || text::contains(name, "="))
      return refuse("has the variable '" + text::one_line(name) + "', which needs a name without '='");
    if (setting.is_structured())
      return refuse("must have strings as its values, or null to remove a variable");
    if (!setting.is_string() && !setting.is_null()) setting = setting.dump();
  }
  return value;
}

Checked check_value(const Parameter& parameter, Json value) {
  switch (parameter.type) {
    case Type::script:
      if (value.is_boolean()) return Json(value.dump());
      [[fallthrough]];
    case Type::text:
      if (!value.is_string()) return refuse("must be a string");
      if (value.get_ref<const std::string&>().size() > longest_text)
        return refuse("is too long (limit: 1 MiB)");
      return value;
    case Type::choice:
      if (value.is_string() && std::ranges::count(parameter.choices, value.get<std::string>()) != 0)
        return value;
      return refuse("must be one of " + text::join(parameter.choices, ", "));
    case Type::number:
    case Type::clamped: return check_number(parameter, unquoted(value));
    case Type::flag:
      if (value = unquoted(value); value.is_boolean()) return value;
      return refuse("must be true or false");
    case Type::argv:
      if (is_list_of_strings(value) && !value.empty()) return value;
      return refuse("must be a list of strings: the program, then its arguments");
    case Type::phrases: return check_phrases(parameter, std::move(value));
    case Type::bytes:
      if (value.is_array() && std::all_of(value.begin(), value.end(), std::mem_fn(&Json::is_number_integer)))
        return value;
      return refuse("must be a list of bytes");
    case Type::object: return value.is_object() ? Checked(std::move(value)) : refuse("must be an object");
    case Type::environment: break;
  }
  return check_environment(std::move(value));
}

Json schema_of(const Parameter& parameter) {
  switch (parameter.type) {
    case Type::script:
    case Type::text: return {{"type", "string"}};
    case Type::choice: return {{"type", "string"}, {"enum", parameter.choices}};
    case Type::number:
    case Type::clamped: return {{"type", "integer"}};
    case Type::flag: return {{"type", "boolean"}};
    case Type::argv:
    case Type::phrases: return {{"type", "array"}, {"items", {{"type", "string"}}}};
    case Type::bytes: return {{"type", "array"}, {"items", {{"type", "integer"}}}};
    case Type::object:
    case Type::environment: break;
  }
  return {{"type", "object"}};
}

}  // namespace

Json input_schema(const Parameters& parameters) {
  Json schema{{"type", "object"}, {"properties", Json::object()}};
  for (const Parameter& parameter : parameters) {
    Json& property = schema["properties"][std::string(parameter.name)] = schema_of(parameter);
    if (!parameter.description.empty()) property["description"] = parameter.description;
    if (parameter.required) schema["required"].push_back(parameter.name);
  }
  return schema;
}

Result<Arguments> Arguments::check(const Parameters& parameters, Json given) {
  const auto wrong = [](std::string message) {
    return fail(ErrorCode::invalid_argument, std::move(message));
  };
  if (given.is_null()) given = Json::object();
  if (!given.is_object()) return wrong("the arguments must be an object");
  Arguments arguments;
  for (const auto& item : given.items()) {
    const std::string& name = item.key();
    const auto parameter = std::ranges::find(parameters, name, &Parameter::name);
    if (parameter == parameters.end()) {
      std::vector<std::string_view> known(parameters.size());
      std::ranges::transform(parameters, known.begin(), &Parameter::name);
      return wrong("unknown argument '" + text::one_line(name) + "'. " +
                   (known.empty() ? "There are none" : "The arguments are " + text::join(known, ", ")));
    }
    if (item.value().is_null()) continue;
    Checked value = check_value(*parameter, std::move(item.value()));
    if (!value) return wrong("'" + name + "' " + value.error());
    arguments.values_[name] = std::move(*value);
  }
  for (const Parameter& parameter : parameters) {
    if (parameter.required && !arguments.values_.contains(parameter.name)) {
      return wrong("'" + std::string(parameter.name) + "' is required");
    }
  }
  return arguments;
}

std::string Arguments::text(const char* name, const std::string& otherwise) const {
  return values_.value(name, otherwise);
}

std::optional<std::uint64_t> Arguments::number(const char* name) const {
  return has(name) ? std::optional(values_[name].get<std::uint64_t>()) : std::nullopt;
}

std::optional<Duration> Arguments::milliseconds(const char* name) const {
  return has(name) ? std::optional(Duration(values_[name].get<std::int64_t>())) : std::nullopt;
}

bool Arguments::flag(const char* name, bool otherwise) const { return values_.value(name, otherwise); }

std::vector<std::string> Arguments::list(const char* name) const {
  return values_.value(name, std::vector<std::string>());
}

std::string Arguments::bytes(const char* name) const {
  const auto numbers = values_.value(name, std::vector<char>());
  return {numbers.begin(), numbers.end()};
}

Environment Arguments::environment(const char* name) const {
  Environment changes;
  if (!has(name)) return changes;
  for (const auto& item : values_[name].items()) {
    changes[item.key()] =
        item.value().is_null() ? std::nullopt : std::optional(item.value().get<std::string>());
  }
  return changes;
}

}  // namespace paddock::rpc
