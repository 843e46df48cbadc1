#pragma once

#include <list>
#include <map>

#include "jobs/entry.hpp"
#include "owners/id_counter.hpp"

namespace paddock::jobs {

using Entries = std::vector<std::shared_ptr<Entry>>;

/// Who owns what, who has a place, and what is kept. It knows nothing of processes.
class Table {
 public:
  Table(owners::IdCounter& ids, std::size_t places, Callback<JobInfo> on_settled);

  [[nodiscard]] bool has_place(const std::string& owner) const;
  [[nodiscard]] Error no_place() const;

  /// Holds foreground work until it settles, so that an archive finds it. It takes no place and has no id.
  void add_foreground(const std::shared_ptr<Entry>& entry);
  /// Makes it a job, which takes a place unless it has settled. Its id comes once its work has started.
  void admit(const std::shared_ptr<Entry>& entry, std::string kind);

  /// Without an owner, whoever's it is.
  [[nodiscard]] Result<std::shared_ptr<Entry>> find(const std::string& id,
                                                    const std::optional<std::string>& owner) const;
  /// In start order, foreground work too. Without an owner, everyone's.
  [[nodiscard]] Entries entries(const std::optional<std::string>& owner) const;
  std::vector<JobInfo> take_settled(const std::string& owner);

  /// Drops the host's function.
  void close() { on_settled_ = nullptr; }

 private:
  struct Row {
    std::shared_ptr<Entry> entry;
    Notifier::Subscription subscription{};
    std::string kind{};     ///< Empty while it is foreground work.
    bool recorded = false;  ///< Its settlement has been dealt with.
    bool announced = false;
  };
  using Rows = std::list<Row>;

  Row& row_for(const std::shared_ptr<Entry>& entry);
  void update(Row& row);
  void clear_oldest(Rows& rows, const Row& newest);

  owners::IdCounter& ids_;
  std::size_t places_;
  Callback<JobInfo> on_settled_;
  std::map<std::string, Rows> owners_;
  std::map<std::string, std::shared_ptr<Entry>> by_id_;
};

}  // namespace paddock::jobs
