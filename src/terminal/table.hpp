#pragma once

#include <list>

#include "owners/id_counter.hpp"
#include "terminal/session.hpp"

namespace paddock::terminal {

using Sessions = std::vector<std::shared_ptr<Session>>;

/// Who owns which terminal. Those that have ended take no place, and an owner's last ten stay readable.
class Table {
 public:
  explicit Table(owners::IdCounter& ids) : ids_(ids) {}

  [[nodiscard]] Result<void> check_place(const std::string& owner) const;
  /// Its id comes once its program has started.
  void add(const std::shared_ptr<Session>& session);

  /// Without an owner, whoever's it is.
  [[nodiscard]] Result<std::shared_ptr<Session>> find(const std::string& id,
                                                      const std::optional<std::string>& owner) const;
  /// All that are not closed, oldest first. Without an owner, everyone's.
  [[nodiscard]] Sessions sessions(const std::optional<std::string>& owner) const;

 private:
  struct Row {
    std::shared_ptr<Session> session;
    Notifier::Subscription subscription{};
  };

  void update(std::list<Row>::iterator row);

  owners::IdCounter& ids_;
  std::list<Row> rows_;
};

}  // namespace paddock::terminal
