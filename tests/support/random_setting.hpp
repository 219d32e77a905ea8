/// \file
/// A random program's choices, its space and its arrays.
#pragma once

#include <algorithm>
#include <cstring>
#include <numeric>
#include <random>

#include "base/arithmetic.hpp"
#include "support/random_program.hpp"

namespace test {

struct Mixed {
  std::int16_t small;
  std::array<std::uint32_t, 3> words;
  bool flag;
  float real;
};
GRIDLOOM_STRUCT(Mixed, small, words, flag, real);

using namespace gridloom;
using namespace gridloom::detail;
using enum Scalar;

/// Every choice is made in a statement of its own or a braced list, so that compilers agree on their order.
class RandomProgram::Setting {
 public:
  Setting(RandomProgram& program, std::uint64_t seed, int draw)
      : program_(program), code_(seed), data_(seed * 64 + static_cast<std::uint64_t>(draw)), draw_(draw) {
    make_space();
    for (int k = 0; k < 3; ++k) inputs_.push_back(make_array(any_layout()));
    for (int k = 0; k < 3; ++k) outputs_.push_back(make_array(any_layout()));
    if (one_in(3) && !outputs_[0].strides)
      outputs_.push_back(
          {outputs_[0].view, shape_.rank() == 1 ? Shape{1, shape_[0]} : Shape{shape_.size()}, outputs_[0].layout});
    counters_ = make_array(layout_of<std::uint32_t>);
  }

 protected:
  struct Data {
    View view;
    Shape shape;
    const Layout* layout = nullptr;
    std::shared_ptr<const Strides> strides{};
  };

  std::size_t below(std::size_t count) { return code_() % count; }
  bool one_in(std::size_t count) { return below(count) == 0; }
  template <class T>
  T one_of(std::initializer_list<T> choices) {
    return choices.begin()[below(choices.size())];
  }
  /// The same in most draws.
  std::uint64_t drawn() {
    const std::uint64_t usual = code_();
    return draw_ > 0 && data_() % 6 == 0 ? data_() : usual;
  }

  static const Layout& layout_of_number(Scalar scalar) {
    const std::uint64_t zero = 0;
    return *visit_scalar(scalar, &zero, []<class T>(T) { return &layout_of<T>; });
  }
  Scalar any_real() { return one_in(2) && current_device().capabilities().fp64 ? f64 : f32; }
  Scalar any_integer() { return one_of({i32, u32, i64, i64, u64}); }
  Scalar any_scalar() {
    return one_in(3) ? any_real() : one_in(2) ? any_integer() : one_of({boolean, i8, u8, i16, u16});
  }
  const Layout& any_layout() {
    if (one_in(10)) return one_in(2) ? layout_of<half> : layout_of<bfloat16>;
    if (one_in(5)) {
      return *one_of({&layout_of<std::complex<float>>, &layout_of<std::array<std::int32_t, 4>>,
                      &layout_of<std::array<std::uint16_t, 4>>, &layout_of<std::array<std::uint8_t, 8>>,
                      &layout_of<std::array<std::int64_t, 2>>, &layout_of<std::array<float, 6>>});
    }
    return one_in(6) ? layout_of<Mixed> : layout_of_number(any_scalar());
  }

  void make_space() {
    const int rank = one_of({1, 1, 1, 2, 2, 3, 3, one_of({4, 5, 6})});
    std::array<Range, max_rank> loops;
    for (int axis = 0; axis < rank; ++axis) {
      const std::uint64_t most = rank == 1 ? 150 : axis + 1 == rank ? 28 : rank > 3 ? 3 : axis == 0 ? 10 : 4;
      const auto count = static_cast<std::int64_t>(1 + data_() % most);
      shape_.push_back(count);
      const bool plain = is_plain_[to_size(axis)] = !one_in(4);
      const std::uint64_t choice = drawn();
      const std::int64_t begin =
          plain ? 0 : std::array<std::int64_t, 5>{1, -7, 900, INT32_MAX - 9, 1LL << 33}[choice % 5];
      const std::int64_t step = plain ? 1 : std::array{1, 1, -1, 3}[choice / 5 % 4];
      loops[to_size(axis)] = {begin, begin + count * step, step};
    }
    program_.space_ = Space(std::span(loops).first(to_size(rank)));
  }

  /// Those of a view whose axes are in any order, with gaps, and perhaps reversed. Gives how many elements it spans.
  std::int64_t make_strides(Strides& strides) {
    std::vector<int> axes(to_size(shape_.rank()));
    std::iota(axes.rbegin(), axes.rend(), 0);
    if (one_in(3)) std::swap(axes[0], axes[below(axes.size())]);
    std::int64_t spanned = 1;
    for (const int axis : axes) {
      const std::uint64_t choice = drawn();
      const std::int64_t stride =
          spanned + (spanned == 1 && choice % 4 < 2 ? 0 : static_cast<std::int64_t>(choice % 3));
      const bool reversed = choice / 12 % 4 == 0;
      strides.of[to_size(axis)] = reversed ? -stride : stride;
      strides.origin += reversed ? (shape_[axis] - 1) * stride : 0;
      spanned += (shape_[axis] - 1) * stride;
    }
    return spanned;
  }

  Data make_array(const Layout& layout) {
    // Some start at an element that no wide access can.
    const std::size_t skipped = drawn() % 8 == 0 ? layout.size : 0;
    const auto strides = has_views_ && one_in(2) ? std::make_shared<Strides>() : nullptr;
    const std::int64_t spanned = strides ? make_strides(*strides) : shape_.size();
    std::vector<std::byte>& bytes = program_.initial_.emplace_back(skipped + to_size(spanned) * layout.size);
    for (std::size_t at = 0; at < bytes.size(); at += layout.size) {
      for_each_leaf(layout, [&](Scalar scalar, std::size_t offset) {
        const Cell value = number_from(scalar, data_());
        std::memcpy(&bytes[at + offset], &value.bits, to_size(size_of(scalar)));
      });
    }
    const View& whole =
        program_.allocations_.emplace_back(allocate_copy(current_device(), bytes.data(), std::ssize(bytes)));
    return {whole.part(to_index(skipped), whole.bytes - to_index(skipped)), shape_, &layout, strides};
  }

  static Cell number_from(Scalar scalar, std::uint64_t random) {
    const std::int64_t value = static_cast<std::int64_t>(random) >> std::array{0, 33, 52, 61, 62}[random % 5];
    if (scalar == boolean) return host_cell((random & 64) != 0);
    return convert(
        is_float(scalar) ? host_cell(static_cast<double>(value % 4000) / (random % 3 == 0 ? 7 : 2)) : host_cell(value),
        scalar);
  }

  RandomProgram& program_;
  std::mt19937_64 code_;
  std::mt19937_64 data_;
  int draw_;
  bool is_regular_ = one_in(2);
  bool has_views_ = one_in(4);
  Shape shape_;
  std::array<bool, max_rank> is_plain_{};
  std::vector<Data> inputs_;
  std::vector<Data> outputs_;
  Data counters_;
};

}  // namespace test
