/// \file
/// Copies to and from views that are not dense, and the fills and host access that are built on them.
#include <algorithm>
#include <cstring>

#include <gridloom/parallel_for.hpp>

#include "algorithm/passes.hpp"
#include "algorithm/permute.hpp"
#include "base/arithmetic.hpp"
#include "base/warning.hpp"
#include "launch/closure.hpp"

namespace gridloom::detail {
namespace {

const Layout& layout_of_word(std::int64_t bytes) {
  return bytes == 1   ? layout_of<std::uint8_t>
         : bytes == 2 ? layout_of<std::uint16_t>
         : bytes == 4 ? layout_of<std::uint32_t>
                      : layout_of<std::uint64_t>;
}

/// Runs the loops as a lambda on words, of which each pass copies one. `first` is as CopyPlan::from.
Event copy_words(const View& from, const View& to, std::vector<CopyLoop> loops, std::int64_t first, std::int64_t word) {
  if (loops.size() > max_rank) {
    const auto shortest = std::min_element(loops.begin(), loops.end(),
                                           [](const CopyLoop& a, const CopyLoop& b) { return a.count < b.count; });
    const CopyLoop loop = *shortest;
    loops.erase(shortest);
    Event event;
    for (std::int64_t k = 0; k < loop.count; ++k)
      event = copy_words(from, to.part(k * loop.to, to.bytes - k * loop.to), loops, first + k * loop.from, word);
    return event;
  }
  // The source has no axis for a loop that repeats it, as those of a fill do.
  Shape shape;
  Shape source_shape;
  PerAxis strides{};
  PerAxis source_strides{};
  for (const CopyLoop& loop : loops) {
    strides[to_size(shape.rank())] = loop.to / word;
    shape.push_back(loop.count);
    if (loop.from == 0) continue;
    source_strides[to_size(source_shape.rank())] = loop.from / word;
    source_shape.push_back(loop.count);
  }
  if (source_shape.rank() == 0) source_shape = 1;
  const Strided source = with_strides(from, first, source_shape, source_strides, word);
  const Strided target = with_strides(to, 0, shape, strides, word);
  const Layout& layout = layout_of_word(word);

  Recorder recorder("copy", {});
  Recording& recording = recorder.recording();
  recorder.function<void>([&] {
    std::array<Cell, max_rank> at{};
    std::array<Cell, max_rank> source_at{constant_cell(0)};
    for (std::size_t axis = 0, used = 0; axis < loops.size(); ++axis) {
      recorder.input(static_cast<Input>(axis), layout_of<std::int64_t>, &at[axis]);
      if (loops[axis].from != 0) source_at[used++] = at[axis];
    }
    const auto element = [&](const Strided& array, const Cell* indices) {
      return recording.node_of(
          recording.element({array.view, array.shape, layout, false, nullptr, array.strides.get()}, indices));
    };
    const Cell value =
        recording.add({.op = Op::load, .scalar = layout.scalar, .in = {element(source, source_at.data())}});
    const NodeId address = element(target, at.data());
    recording.array_at(address)->written = true;
    recording.add({.op = Op::store, .scalar = layout.scalar, .in = {address, recording.node_of(value)}});
  });
  return run_loop(recording, {shape});
}

/// Between arrays of one shape, on one device, that are apart.
Event copy_apart(const View& from, const Strides& source, const Strided& to) {
  refuse_inside_lambda("copy or fill a view; do that before it");
  const std::int64_t size = to.element_size;
  const Strides target = strides_of(to);
  std::vector<CopyLoop> axes;
  axes.reserve(max_rank);
  for (int axis = 0; axis < to.shape.rank(); ++axis)
    axes.push_back({to.shape[axis], source.of[to_size(axis)] * size, target.of[to_size(axis)] * size});
  CopyPlan plan = plan_copy(std::move(axes), source.origin * size, size);
  if (plan.loops.empty()) return copy(from, to.view);
  if (const std::optional<Event> event = copy_permuted(from, to.view, plan)) return *event;
  const Word word(8 | plan.alignment_bits() | address_of(from) | address_of(to.view));
  if (plan.run != word.bytes) plan.loops.push_back({plan.run / word.bytes, word.bytes, word.bytes});
  return copy_words(from, to.view, std::move(plan.loops), plan.from, word.bytes);
}

Strided dense_like(const Strided& array) {
  return {allocate(device_of(array.view), array.shape.size() * array.element_size, Contents::uninitialized),
          array.shape, nullptr, array.element_size};
}

/// A dense copy of a view on the host.
class OpenCopy {
 public:
  OpenCopy(const Strided& array, Access access)
      : array_(array),
        access_(access),
        copy_(access == Access::overwrite ? dense_like(array) : gathered(array)),
        memory_(open_on_host(copy_.view, access)) {
    if (access == Access::read_write) original_.assign(memory(), memory() + copy_.view.bytes);
  }
  OpenCopy(const OpenCopy&) = delete;
  OpenCopy& operator=(const OpenCopy&) = delete;
  ~OpenCopy() {
    if (access_ != Access::read) warn_on_failure("while storing a HostSpan to its view", [&] { store(); });
  }

  [[nodiscard]] std::byte* memory() const { return static_cast<std::byte*>(memory_.get()); }

 private:
  void store() {
    if (access_ == Access::read_write) {
      if (std::equal(original_.begin(), original_.end(), memory())) return;
      // A device may have written the other elements meanwhile.
      const std::shared_ptr<void> opened = open_on_host(gathered(array_).view, Access::read);
      const auto* current = static_cast<const std::byte*>(opened.get());
      const auto size = to_size(array_.element_size);
      const bool has_changed = std::memcmp(current, original_.data(), original_.size()) != 0;
      for (std::size_t at = 0; has_changed && at < original_.size(); at += size) {
        if (std::memcmp(memory() + at, &original_[at], size) == 0) std::memcpy(memory() + at, current + at, size);
      }
    }
    memory_.reset();
    copy(copy_, array_);
  }

  Strided array_;
  Access access_;
  Strided copy_;
  std::shared_ptr<void> memory_;
  std::vector<std::byte> original_;
};

}  // namespace

Strided gathered(const Strided& array) {
  if (!array.strides) return array;
  Strided result = dense_like(array);
  copy_apart(array.view, *array.strides, result);
  return result;
}

Event copy(const Strided& from, const Strided& to) {
  if (!from.strides && !to.strides) return copy(from.view, to.view);
  if (device_of(from.view) != device_of(to.view) || overlap(from, to) ||
      (from.strides && to.strides && from.shape != to.shape)) {
    if (from.strides) return copy(gathered(from), to);
    const Strided staged = dense_like(to);
    copy(from.view, staged.view);
    return copy(staged, to);
  }
  // A dense array takes the other's shape.
  const Shape& shape = from.strides ? from.shape : to.shape;
  return copy_apart(from.view, strides_of({from.view, shape, from.strides, from.element_size}),
                    {to.view, shape, to.strides, to.element_size});
}

Event fill(const Strided& array, const void* element) {
  // A permuted or reversed array has no gaps.
  if (array.view.bytes == array.shape.size() * array.element_size) return fill(array.view, element, array.element_size);
  return copy_apart(allocate_copy(device_of(array.view), element, array.element_size), {}, array);
}

std::shared_ptr<void> open_on_host(const Strided& array, Access access) {
  const auto open = std::make_shared<OpenCopy>(array, access);
  return {open, open->memory()};
}

}  // namespace gridloom::detail
