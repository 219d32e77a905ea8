#include "launch/variants.hpp"

#include <algorithm>

namespace gridloom::detail {
namespace {

/// The work, in one launch and in all so far, from which a refined kernel is worth compiling.
constexpr double large_launch = 0x1p24;
constexpr double long_run = 0x1p33;

}  // namespace

bool Variants::repeats_integers(const ir::Module& module, const ir::Launch& launch) const {
  if (!last_ || launch.indices != last_indices_ || launch.unit_step != last_unit_step_) return false;
  if (std::equal(last_numbers_.begin(), last_numbers_.end(), launch.numbers.begin())) return true;
  for (std::size_t slot = 0; slot < last_numbers_.size(); ++slot) {
    if (launch.numbers[slot] != last_numbers_[slot] && !is_float(module.slots[slot])) return false;
  }
  return true;
}

std::shared_ptr<const Variant> Variants::choose(const ir::Module& module, const ir::Launch& launch, std::int64_t points,
                                                const ir::Interests& interests, Make make, FunctionRef<void()> check) {
  const std::scoped_lock lock(mutex_);
  // A claim depends on integers alone, so most launches need no analysis.
  const bool is_repeat = repeats_integers(module, launch);
  if (!is_repeat) check();
  const auto suits = [&](const std::shared_ptr<const Variant>& variant) {
    return variant && ir::slots_hold(variant->facts, launch.numbers) &&
           ((is_repeat && variant == last_) || ir::claims_hold(variant->facts, module, launch));
  };
  const auto use = [&](const std::shared_ptr<const Variant>& variant) {
    last_numbers_.assign(launch.numbers.begin(), launch.numbers.end());
    last_indices_ = launch.indices;
    last_unit_step_ = launch.unit_step;
    return last_ = variant;
  };
  if (!guess_) {
    unbroken_ = ir::observe(module, launch, interests);
    return use(guess_ = std::make_shared<Variant>(make(unbroken_)));
  }
  if (last_ != general_ && suits(last_)) return use(last_);
  if (suits(guess_)) return use(guess_);
  if (suits(refined_)) return use(refined_);
  if (!refined_) {
    if (!is_repeat || !ir::slots_hold(unbroken_, launch.numbers))
      unbroken_ = ir::surviving(std::move(unbroken_), module, launch);
    const double work = static_cast<double>(points) * module.size();
    general_work_ += work;
    if (use_ == Use::repeated || work >= large_launch || general_work_ >= long_run)
      return use(refined_ = std::make_shared<Variant>(make(ir::structural_part(unbroken_, module))));
  }
  if (!general_) general_ = std::make_shared<Variant>(make({}));
  return use(general_);
}

}  // namespace gridloom::detail
