#pragma once

#include <atomic>
#include <list>
#include <mutex>
#include <thread>

#include "control/client.hpp"
#include "runtime/access.hpp"

namespace paddock::cli {

/// Makes what a chat's built-in shell has left running that chat's job in a server too. The ledger leads to
/// it, and a thread copies its output from the `paddock-shell` that holds it.
class Borrower {
 public:
  explicit Borrower(Runtime& runtime) : runtime_(runtime) {}
  Borrower(const Borrower&) = delete;
  Borrower& operator=(const Borrower&) = delete;
  ~Borrower() { close(); }

  /// All of the owner's, and those with these ids, that the runtime does not have yet.
  void borrow(const std::string& owner, const std::vector<std::string>& ids);
  /// The jobs run on.
  void close();

 private:
  struct Copy {
    Copy(control::Client its_lender, std::string its_id, detail::Access::Loan its_loan)
        : lender(std::move(its_lender)), id(std::move(its_id)), loan(std::move(its_loan)) {}

    /// One piece. False once it has concluded the loan.
    bool advance(Duration wait);

    control::Client lender;
    std::string id;
    detail::Access::Loan loan;
    std::uint64_t offset = 0;
    std::atomic<bool> done = false;
    std::thread thread;
  };

  Runtime& runtime_;
  std::mutex mutex_;
  std::list<Copy> copies_;
  bool closed_ = false;
};

}  // namespace paddock::cli
