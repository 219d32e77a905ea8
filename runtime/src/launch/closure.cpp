#include "launch/closure.hpp"

#include <algorithm>

#include <gridloom/error.hpp>

#include "base/arithmetic.hpp"
#include "base/digest.hpp"
#include "base/format.hpp"
#include "base/recently_used.hpp"
#include "base/text.hpp"
#include "ir/group_loops.hpp"
#include "launch/same_bits.hpp"
#include "memory/storage.hpp"
#include "record/races.hpp"
#include "record/rules.hpp"
#include "stream/capture.hpp"
#include "value/parameter.hpp"

namespace gridloom::detail {
namespace {

/// As loom_is_fault in lambda.cl fills it.
struct BadIndex {
  std::int64_t happened;
  std::int64_t index;
  std::int64_t extent;
  std::int64_t what;  ///< An ir::Checked.
};

void report_bad_index(const Recording& recording, const View& bad_index) {
  BadIndex fault{};
  download(bad_index, &fault, sizeof(fault));
  if (fault.what == static_cast<std::int64_t>(ir::Checked::passes)) refuse_passes(recording, fault.index);
  if (fault.what == static_cast<std::int64_t>(ir::Checked::share)) {
    recording.fail(
        formatted("row {} of a PartitionedArray lies beyond the share and the halo of the point that reads it; only "
                  "stencil() wraps around",
                  fault.index));
  }
  if (fault.happened != 0) refuse_index(recording, fault.index, fault.extent);
}

Argument buffer_argument(const View& view) { return {.kind = Argument::Kind::whole_array, .view = &view}; }

bool are_shifted(const BoundArray& a, const BoundArray& b) {
  return a.strides && b.strides && a.strides->of == b.strides->of && a.shape == b.shape && overlap(a.view, b.view);
}

struct KnownLambdas {
  explicit KnownLambdas(DeviceState& /*device*/) {}

  RecentlyUsed<Variants> variants{256};
};

}  // namespace

DeviceState& device_of(const Recording& recording, std::span<const Argument> others) {
  refuse_after_fork();
  const View* first = nullptr;
  const auto note = [&](const View* view) {
    if (view == nullptr || !view->storage) return;
    if (first == nullptr) first = view;
    if (&view->storage->device() != &first->storage->device())
      common_device(std::array{Use{first, false}, Use{view, false}}, recording.where());
  };
  for (const BoundArray& array : recording.arrays) note(array.parameter ? nullptr : &array.view);
  for (const Argument& other : others) note(other.view);
  return first != nullptr ? first->storage->device() : current_device().state();
}

Closure::Closure(Recording& recording, const ClosureUse& use)
    : recording_(recording),
      traversal_(use.options.traversal),
      conditions_(use.conditions),
      device_(&device_of(recording, use.others)) {
  for (std::size_t number = 0; number < recording.arrays.size(); ++number) {
    if (const auto& parameter = recording.arrays[number].parameter)
      recording.bind(number, parameter->copy_on(*device_));
  }
  find_conditions(use);
  if (conditions_.checked && !use.is_preview && watches_bits())
    note_other_bits(recording.where(), source_of_other_bits(recording, conditions_.fast_math, *device_));
  choose_variant(use);
  const std::size_t given = recording.numbers.size();
  numbers_ = variant_->arguments.pack(recording.numbers);
  recording.numbers.resize(given);

  arguments_.reserve(recording.arrays.size() + 2);
  if (variant_->arguments_in_buffer) {
    numbers_buffer_ = allocate_copy(Device(*device_), numbers_.data(), std::ssize(numbers_));
    arguments_.push_back(buffer_argument(numbers_buffer_));
  } else {
    numbers_type_.size = std::ssize(numbers_);
    arguments_.push_back({.type = &numbers_type_, .value = numbers_.data()});
  }
  for (const BoundArray& array : recording.arrays) {
    arguments_.push_back(buffer_argument(array.view));
    arguments_.back().strided = array.strides.has_value();
  }
  give_shared_to(1);
  if (conditions_.checked) {
    bad_index_ = allocate(Device(*device_), sizeof(BadIndex), Contents::zeroed);
    arguments_.push_back(buffer_argument(bad_index_));
  }
}

void Closure::give_shared_to(std::int64_t points) {
  for (std::size_t number = 0; number < recording_.arrays.size(); ++number) {
    const ir::ArrayType& array = recording_.module.arrays[number];
    if (array.home != ir::Home::shared) continue;
    if (conditions_.purpose != ir::Purpose::loop)
      recording_.fail("only the lambda of a parallel_for can have a Shared, or call group_scan");
    arguments_[1 + number] = {.kind = Argument::Kind::local,
                              .type = &type_of<std::uint8_t>,
                              .local_count = points * static_cast<std::int64_t>(recording_.numbers[array.first_slot])};
  }
}

void Closure::find_conditions(const ClosureUse& use) {
  conditions_.rank = static_cast<std::uint8_t>(use.space.rank());
  conditions_.contiguous = resolve(traversal_, device_->capabilities) == Traversal::contiguous;
  conditions_.checked = recording_.checked || is_set("GRIDLOOM_CHECK");
  // A lane that meets a bad index gives up its point, and would leave the others waiting.
  if (conditions_.checked && conditions_.team != 0) conditions_.team = 1;
  conditions_.wide_vectors = conditions_.contiguous && device_->wide_vectors;
  conditions_.merges_loads = !conditions_.contiguous || device_->quirks.merges_read_only_loads;
  conditions_.fast_math = use.options.fast_math;
  const ir::Module& module = recording_.module;
  const bool is_loop = conditions_.purpose == ir::Purpose::loop;
  conditions_.copies_tallies = is_loop && !conditions_.has_teams && ir::has_tally(module);
  conditions_.few_groups = is_loop && !conditions_.contiguous && (conditions_.copies_tallies || !can_cover(use.space));
  for (std::size_t number = 0; number < recording_.arrays.size(); ++number) {
    const BoundArray& array = recording_.arrays[number];
    const auto is_same_memory = [&](const Argument& other) { return recording_.overlaps(number, *other.view); };
    if (std::any_of(use.others.begin(), use.others.end(), is_same_memory)) conditions_.overlapping = true;
    for (std::size_t other = 0; other < recording_.arrays.size() && module.arrays[number].written; ++other) {
      if (other == number || !recording_.overlaps(number, other)) continue;
      conditions_.overlapping = true;
      if (module.arrays[number].type != module.arrays[other].type) conditions_.punned = true;
    }
    const std::int64_t size = to_index(module.element_type(number).size);
    const std::int64_t alignment =
        ir::usual_alignment(module.arrays[number], size, array.shape[array.shape.rank() - 1]);
    if (!conditions_.contiguous && (address_of(array.view) & (alignment - 1)) != 0) conditions_.misaligned = true;
    if (module.arrays[number].is_flat()) continue;
    if (!conditions_.contiguous && number > 0 && are_shifted(array, recording_.arrays[number - 1]))
      conditions_.shifted_views = true;
    const std::int64_t spanned = array.strides ? array.view.bytes / size : array.shape.size();
    if (spanned > ir::most_narrow_elements) conditions_.huge_arrays = true;
  }
}

std::int64_t Closure::room_for_numbers(const ClosureUse& use) const {
  constexpr std::int64_t pointer_bytes = 8;
  const std::int64_t arrays = std::ssize(recording_.arrays);
  const std::vector<ir::ArrayType>& types = recording_.module.arrays;
  const std::int64_t copied = std::count_if(types.begin(), types.end(), [&](const ir::ArrayType& array) {
    return array.is_tally && conditions_.copies_tallies;
  });
  const std::int64_t limit = device_->capabilities.max_parameter_bytes;
  const std::int64_t room = limit - space_type.size -
                            (conditions_.purpose == ir::Purpose::loop ? 0 : use.algorithm_bytes) -
                            pointer_bytes * (arrays + (conditions_.checked ? 1 : 0) + 4 * copied);
  if (room < pointer_bytes) {
    throw DeviceError(formatted(
        "{} uses {} arrays and slices, but the {} bytes of parameters that {} allows have room for {}; index one array "
        "instead",
        recording_.where(), arrays, limit, device_->name,
        std::max<std::int64_t>(0, arrays + room / pointer_bytes - 1)));
  }
  return room;
}

void Closure::choose_variant(const ClosureUse& use) {
  const ir::Module& module = recording_.module;
  std::string key;
  key.reserve(module.size() * sizeof(ir::Node) + 256);
  ir::append_key(module, key);
  append_to_key(key, conditions_);
  key.append(recording_.what()) += '\0';
  for (const auto& function : recording_.functions) key.append(function->digest).append(function->name) += '\0';

  const auto make = [&](ir::Facts facts) {
    const std::int64_t room = room_for_numbers(use);
    if (const std::string misuse = ir::misuse_of_group_loops(module); !misuse.empty()) recording_.fail(misuse);
    lowered_ = lower(facts);
    std::string code = key;
    ir::append_key(facts, code);
    ir::ArgumentBlock arguments(lowered_->module);
    const bool in_buffer = arguments.size() > room || arguments.needs_buffer();
    return Variant{std::move(facts), digest(code), lowered_->schedule, std::move(arguments), in_buffer};
  };
  const Space& space = use.space;
  const ir::Launch launch{recording_.numbers, index_ranges(space), space[space.rank() - 1].step == 1};
  const ir::Addressing addressing = conditions_.contiguous                     ? ir::Addressing::none
                                    : conditions_.purpose == ir::Purpose::loop ? ir::Addressing::all
                                                                               : ir::Addressing::several_axes;
  // A folded product or quotient is exact, where the device's own may not be. Mesa takes -0 + 0 for -0 if it sees the
  // 0.
  const bool folds_faithfully =
      device_->capabilities.denormals && device_->capabilities.exact_division && !device_->quirks.mesa_compiler;
  const ir::Interests interests{addressing, folds_faithfully || conditions_.fast_math, conditions_.fast_math};
  if (use.is_preview) {
    variant_ = std::make_shared<Variant>(make(ir::observe(module, launch, interests)));
    return;
  }
  const std::shared_ptr<Variants> variants = active_capture != nullptr
                                                 ? active_capture->variants_of(*device_, key)
                                                 : device_->part<KnownLambdas>().variants.find_or_add(key);
  variant_ = variants->choose(module, launch, space.size(), interests, make, [&] {
    if (use.checks_known_indices) check_known_indices(recording_, space);
    if (conditions_.purpose != ir::Purpose::other && variants->is_early()) warn_of_races(recording_, space);
  });
}

ir::Lowered Closure::lower(const ir::Facts& facts) const {
  const Quirks& quirks = device_->quirks;
  return ir::lower(recording_.module, facts, {conditions_, quirks.sound_vector_math, quirks.emulates_fma},
                   recording_.where());
}

const ir::Lowered& Closure::lowered() const {
  if (!lowered_) lowered_ = lower(variant_->facts);
  return *lowered_;
}

ir::Emitter Closure::emitter() const { return {lowered(), conditions_, variant_->arguments_in_buffer}; }

// This goes by the recorded module, so that no host number decides whether a lambda is refused.
void Closure::require_capabilities() const {
  const ir::Module& module = recording_.module;
  const std::vector<bool> live = ir::live_nodes(module);
  bool uses_double = false;
  for (const Layout* layout : std::span(module.types).subspan(1))
    for_each_leaf(*layout, [&](Scalar scalar, std::size_t) { uses_double = uses_double || scalar == Scalar::f64; });
  for (NodeId id = 1; id < module.size(); ++id) {
    const ir::Node& node = module[id];
    uses_double = uses_double || (live[id] && node.scalar == Scalar::f64);
    if (ir::is_loop(node.op)) device_->warn_of_defects();
    const bool holds_value = node.op == Op::input || node.op == Op::tap || node.op == Op::pack ||
                             node.op == Op::variable || node.op == Op::call;
    if (const Layout* layout = holds_value ? module.types[node.detail] : nullptr)
      require_struct_copies(*device_, to_index(layout->size), to_index(layout->alignment), recording_.where());
    if (node.op == Op::atomic && node.detail != static_cast<std::uint32_t>(AtomicOp::tally) &&
        size_of(node.scalar) == 8 && !device_->capabilities.atomics64)
      throw DeviceError(formatted("{} uses 64-bit atomics, which {} does not have", recording_.where(), device_->name));
  }
  if (uses_double) require_fp64(*device_, recording_.where());
}

Recipe Closure::recipe(FunctionRef<std::string(const ir::Emitter&)> write) const {
  require_capabilities();
  const ir::Emitter code = emitter();
  Recipe recipe{recording_.where(), write(code), {.fast_math = conditions_.fast_math, .traversal = traversal_}};
  for (const auto& [number, wrapper] : code.wrappers()) {
    const ExternalFunction& function = *recording_.functions[number];
    recipe.calls.push_back({function.program, function.name, wrapper.name, wrapper.result, wrapper.parameters});
  }
  if (device_->lists_float_atomics && !conditions_.contiguous && recording_.module.has(Op::atomic))
    use_latest_language(*device_, recipe);
  return recipe;
}

std::vector<Argument> Closure::arguments_after(const DeviceSpace& space) const {
  for (const BoundArray& array : recording_.arrays) {
    if (array.partitioned && !array.view.storage)
      recording_.fail("it works on one device, so its lambda cannot use a PartitionedArray; use a share() of that");
  }
  std::vector<Argument> all;
  all.reserve(1 + arguments_.size());
  all.push_back(space_argument(space));
  all.insert(all.end(), arguments_.begin(), arguments_.end());
  return all;
}

Event Closure::launch(KernelState& kernel, const Grid& grid, const DeviceSpace& space,
                      std::initializer_list<Argument> more) const {
  std::vector<Argument> all = arguments_after(space);
  all.insert(all.end(), more);
  Event event = detail::launch(kernel, grid, all);
  check_indices();
  return event;
}

void Closure::find_overwritten(const Space& space) {
  // A graph may be run after a failure that is still to come.
  if (spoilings() == 0 && active_capture == nullptr) return;
  const std::vector<bool> overwritten = overwritten_arrays(recording_, space);
  for (std::size_t number = 0; number < overwritten.size(); ++number)
    arguments_[1 + number].overwrites = overwritten[number];
}

void Closure::check_indices() const {
  if (!conditions_.checked) return;
  if (active_capture == nullptr) return report_bad_index(recording_, bad_index_);
  active_capture->add_action("check of indices", std::array{Use{&bad_index_, false}},
                             [recording = std::make_shared<const Recording>(recording_), fault = bad_index_] {
                               report_bad_index(*recording, fault);
                               return Event();
                             });
}

}  // namespace gridloom::detail
