#include "json/json.hpp"

namespace paddock::json {

Json describe(const TerminalInfo& terminal) {
  Json object{
      {"terminal_id", terminal.id}, {"state", name(terminal.state)},
      {"label", terminal.label},    {"cols", terminal.cols},
      {"rows", terminal.rows},      {"cursor", {{"row", terminal.cursor_row}, {"col", terminal.cursor_col}}}};
  add_outcome(object, terminal.range);
  add_log(object, terminal.log);
  if (terminal.exit_code) object["exit_code"] = *terminal.exit_code;
  if (!terminal.leftovers.empty()) object["leftovers"] = describe(terminal.leftovers);
  if (terminal.state != TerminalState::open) return object;
  object["activity"] = name(terminal.activity);
  if (terminal.activity != Activity::idle) object["activity_reason"] = terminal.activity_reason;
  return object;
}

Json describe(const TerminalReply& reply) {
  Json object = describe(static_cast<const TerminalInfo&>(reply));
  add_excerpt(object, reply.output);
  object["wait"] = name(reply.wait);
  if (reply.waiting_for_input) object["waiting_for_input"] = *reply.waiting_for_input;
  if (reply.matched_line) object["matched_line"] = *reply.matched_line;
  if (reply.input_unread) object["input_unread"] = true;
  for (const auto& [row, text] : reply.highlighted)
    object["highlighted"].push_back({{"row", row}, {"text", text}});
  return object;
}

}  // namespace paddock::json
