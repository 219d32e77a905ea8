/// \file
/// Which kernel a launch of a lambda gets. A lambda has at most three on a device, however its host numbers change:
///
/// - The guess takes for granted all the facts of the first launch.
/// - The general one takes nothing for granted.
/// - The refined one has the facts that held at every launch so far. It is made only for work that is worth it, so that
///   a few small launches with odd numbers cannot leave a large one without a good kernel.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>

#include "base/function_ref.hpp"
#include "emit/arguments.hpp"
#include "passes/lower.hpp"

namespace gridloom::detail {

/// What a launch needs to know of a lambda's kernels, under some facts.
struct Variant {
  ir::Facts facts;
  std::string key;  ///< Of the code.
  ir::Schedule schedule;
  ir::ArgumentBlock arguments;
  bool arguments_in_buffer;
};

/// The variants of one module under one set of conditions. It is safe from several threads.
class Variants {
 public:
  using Make = FunctionRef<Variant(ir::Facts)>;
  /// A graph repeats its launches, so each of those is worth the refined variant.
  enum class Use : std::uint8_t { direct, repeated };

  explicit Variants(Use use = Use::direct) : use_(use) {}

  /// One whose facts hold for the launch, which covers `points` points. It first calls `check`, unless the last launch
  /// had the same integers and indices.
  std::shared_ptr<const Variant> choose(const ir::Module& module, const ir::Launch& launch, std::int64_t points,
                                        const ir::Interests& interests, Make make, FunctionRef<void()> check);
  /// True at the first few calls, for checks that would cost too much at every launch.
  [[nodiscard]] bool is_early() { return early_calls_ < 4 && ++early_calls_ != 0; }

 private:
  [[nodiscard]] bool repeats_integers(const ir::Module& module, const ir::Launch& launch) const;

  Use use_;
  std::atomic<int> early_calls_ = 0;
  std::mutex mutex_;
  std::shared_ptr<const Variant> guess_;
  std::shared_ptr<const Variant> general_;
  std::shared_ptr<const Variant> refined_;
  ir::Facts unbroken_;       ///< Until there is a refined variant.
  double general_work_ = 0;  ///< In instructions, roughly.

  std::shared_ptr<const Variant> last_;
  std::vector<std::uint64_t> last_numbers_;
  ir::IndexRanges last_indices_;
  bool last_unit_step_ = false;
};

}  // namespace gridloom::detail
