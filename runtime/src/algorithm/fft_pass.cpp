// Within a tile each butterfly writes where it read, so one copy of the tile is enough, and a team can take twice as
// much as if its stages went to and fro. That leaves the results with their digits reversed, which the stores undo.
#include "algorithm/fft_pass.hpp"

#include <bit>
#include <mutex>
#include <optional>

#include <gridloom/group_loops.hpp>

#include "algorithm/fft_butterfly.hpp"
#include "base/format.hpp"
#include "base/recently_used.hpp"
#include "launch/closure.hpp"
#include "memory/storage.hpp"

namespace gridloom::detail {
namespace {

template <std::integral I>
Value<I> times_constant(const Value<I>& index, std::int64_t factor) {
  return index * constant(static_cast<I>(factor));
}

template <std::integral I>
Value<I> plus_constant(const Value<I>& index, std::int64_t term) {
  return index + constant(static_cast<I>(term));
}

/// The quotient and the remainder of an index that is not negative.
template <std::integral I>
std::pair<Value<I>, Value<I>> split_index(const Value<I>& index, std::int64_t divisor) {
  if (divisor == 1) return {index, constant(I{0})};
  if (!std::has_single_bit(to_size(divisor)))
    return {index / constant(static_cast<I>(divisor)), index % constant(static_cast<I>(divisor))};
  return {index >> constant(std::countr_zero(to_size(divisor))), index & constant(static_cast<I>(divisor - 1))};
}

/// A host number that all its uses share. It stays an argument, where one that is used often would be compiled in.
template <class T>
Value<T> one_argument(T number) {
  const Var<T> held = number;
  return held;
}

/// Records the work of one tile.
template <std::floating_point T>
class FftTile {
 public:
  FftTile(const FftPassCall<T>& call, const IndexValue& tile)
      : call_(call),
        pass_(call.pass),
        first_column_(times_constant(tile, pass_.width)),
        imag_in_(one_argument(call.ends.imag_in)),
        real_out_(one_argument(call.ends.real_out)),
        imag_out_(one_argument(call.ends.imag_out)),
        block_in_(one_argument(call.ends.weights_in.size() * call.inner)),
        block_out_(one_argument(call.ends.weights_out.size() * call.inner)) {}

  /// A lane takes a butterfly. The first stage loads from the array, and the last stores to it.
  void record_for_team() const {
    const std::size_t last = pass_.radices.size() - 1;
    std::optional<Shared<std::complex<T>>> tile;
    if (last != 0) tile.emplace(Shape{pass_.width * pass_.height});
    for (std::size_t stage = 0; stage <= last; ++stage) {
      const int radix = pass_.radices[stage];
      const int count = static_cast<int>(pass_.length) / radix;
      const auto run = [&](const Value<int>& column, const Value<int>& number) {
        // The last stage numbers its butterflies as their results will lie, so that its stores coalesce.
        const Legs legs = stage == last ? Legs{reversed(number, last), 1, constant(0)} : legs_of(stage, number);
        const Value<int> first = times_constant(column, pass_.height) + legs.first;
        const auto in_tile = [&](int leg) { return plus_constant(first, leg * legs.step); };
        const Column from = stage == 0 ? source(column).from_row(number) : Column{};
        Phasors<T> x;
        for (int leg = 0; leg < radix; ++leg)
          x.push_back(stage == 0 ? load(from.from_row(leg * count)) : Phasor<T>::of((*tile)[in_tile(leg)]));
        const Phasors<T> y = transformed(stage, x, legs.place, column);
        if (stage == last) {
          const Column to = target(column).from_row(number);
          for (int leg = 0; leg < radix; ++leg) store(to.from_row(leg * count), y[to_size(leg)]);
        } else {
          for (int leg = 0; leg < radix; ++leg) (*tile)[in_tile(leg)] = y[to_size(leg)].whole();
        }
      };
      // Neighbouring lanes take what lies side by side in the array.
      const bool along = (stage == last && stage != 0 ? target_stride() : source_stride()) == 1;
      group_for(constant(pass_.width * count), [&](const Value<int>& lane) {
        const auto parts = split_index(lane, along ? count : pass_.width);
        const Value<int>& column = along ? parts.first : parts.second;
        if_present(column, [&] { run(column, along ? parts.second : parts.first); });
      });
    }
  }

  /// A vector's lanes take a column each. The tile holds the real and the imaginary parts of a row apart.
  void record_for_vectors() const {
    const Shared<T> tile(Shape{pass_.height * 2 * pass_.width});
    const auto cell = [&](const Value<int>& row, const Value<int>& column, int part) {
      return times_constant(plus_constant(times_constant(cast<std::int64_t>(row), 2), part), pass_.width) + column;
    };
    const auto get = [&](const Value<int>& row, const Value<int>& column) -> Phasor<T> {
      return {tile[cell(row, column, 0)], tile[cell(row, column, 1)]};
    };
    const auto put = [&](const Value<int>& row, const Value<int>& column, const Phasor<T>& z) {
      tile[cell(row, column, 0)] = z.re;
      tile[cell(row, column, 1)] = z.im;
    };
    for_elements(source_stride(), [&](const Value<int>& row, const Value<int>& column) {
      const Value<int> part = split_index(row, pass_.length / pass_.radices[0]).first;
      put(row + times_constant(part, pass_.gap), column, load(source(column).from_row(row)));
    });
    for (std::size_t stage = 0; stage < pass_.radices.size(); ++stage) {
      const int radix = pass_.radices[stage];
      for_rows(pass_.length / radix, [&](const Value<int>& number, const Value<int>& column) {
        const Legs legs = legs_of(stage, number);
        const auto row = [&](int leg) { return plus_constant(legs.first, leg * legs.step); };
        Phasors<T> x;
        for (int leg = 0; leg < radix; ++leg) x.push_back(get(row(leg), column));
        const Phasors<T> y = transformed(stage, x, legs.place, column);
        for (int leg = 0; leg < radix; ++leg) put(row(leg), column, y[to_size(leg)]);
      });
    }
    for_elements(target_stride(), [&](const Value<int>& row, const Value<int>& column) {
      const Phasor<T> z = get(reversed(row, pass_.radices.size()), column);
      if_present(column, [&] { store(target(column).from_row(row), z); });
    });
  }

 private:
  /// Where a butterfly's inputs lie in their column of the tile.
  struct Legs {
    Value<int> first;
    std::int64_t step;
    Value<int> place;  ///< Among the butterflies of the same shorter transform.
  };

  /// Where a column lies in an array. A *block* is the interleaved columns of one stride. In the first pass's input and
  /// the last one's output, that is the whole lines with one outer index.
  struct Column {
    IndexValue start = 0;
    IndexValue stride = 0;
    IndexValue block = 0;
    IndexValue in_block = 0;  ///< `start`, counted from the start of the block.

    [[nodiscard]] Column from_row(const Value<int>& row) const { return moved(row * stride); }
    [[nodiscard]] Column from_row(int row) const { return moved(times_constant(stride, row)); }
    [[nodiscard]] Column moved(const IndexValue& by) const { return {start + by, stride, block, in_block + by}; }
  };

  [[nodiscard]] std::int64_t source_stride() const { return pass_.after * target_stride(); }
  [[nodiscard]] std::int64_t target_stride() const { return pass_.before * call_.inner; }
  [[nodiscard]] Column source(const Value<int>& column) const { return column_in(source_stride(), column); }
  [[nodiscard]] Column target(const Value<int>& column) const { return column_in(target_stride(), column); }
  [[nodiscard]] bool is_ragged() const { return pass_.columns % pass_.width != 0; }

  /// Which of the blocks of `stride` columns holds one of the tile's, and where. Only what follows from the length is
  /// compiled in.
  [[nodiscard]] std::pair<IndexValue, IndexValue> block_of(std::int64_t stride, const Value<int>& column) const {
    const auto split = [&](const IndexValue& index) -> std::pair<IndexValue, IndexValue> {
      if (call_.inner == 1) return split_index(index, stride);
      return {index / stride, index % stride};
    };
    if (stride % pass_.width == 0) {
      const auto first = split(first_column_);
      return {first.first, first.second + column};
    }
    const IndexValue index = first_column_ + column;
    return is_ragged() ? split(gridloom::min(index, pass_.columns - 1)) : split(index);
  }

  [[nodiscard]] Column column_in(std::int64_t stride, const Value<int>& column) const {
    const auto [block, within] = block_of(stride, column);
    const IndexValue step = call_.inner == 1 ? constant(stride) : IndexValue(stride);
    return {times_constant(block, pass_.length) * step + within, step, block, within};
  }

  [[nodiscard]] Phasor<T> weight(const Array<std::complex<T>>& weights, const IndexValue& in_block) const {
    return Phasor<T>::of(weights[call_.inner == 1 ? in_block : in_block / call_.inner]);
  }

  [[nodiscard]] Phasor<T> load(const Column& at) const {
    const auto element = [&](const IndexValue& index) -> Phasor<T> {
      const Value<std::complex<T>> z = call_.from[index];
      return {z.re, z.im * imag_in_};
    };
    const Array<std::complex<T>>& weights = call_.ends.weights_in;
    if (weights.empty()) return element(at.start);
    const IndexValue in_block = gridloom::min(at.in_block, block_in_ - constant(1));
    const Phasor<T> z = element(at.block * block_in_ + in_block) * weight(weights, in_block);
    const Value<bool> is_padding = at.in_block >= block_in_;
    return {select(is_padding, constant(T{0}), z.re), select(is_padding, constant(T{0}), z.im)};
  }

  void store(const Column& at, const Phasor<T>& z) const {
    const auto put = [&](const IndexValue& index, const Phasor<T>& result) {
      call_.to[index] = Phasor<T>{result.re * real_out_, result.im * imag_out_}.whole();
    };
    const Array<std::complex<T>>& weights = call_.ends.weights_out;
    const auto weighed = [&](const IndexValue& in_block) {
      const Phasor<T> factor = weight(weights, in_block);
      return z * Phasor<T>{factor.re, -factor.im};
    };
    if (weights.empty()) return put(at.start, z);
    // As long as a whole line, they cut nothing off.
    if (weights.size() == pass_.before * pass_.length) return put(at.start, weighed(at.in_block));
    const Phasor<T> result = weighed(gridloom::min(at.in_block, block_out_ - constant(1)));
    if_(at.in_block < block_out_, [&] { put(at.block * block_out_ + at.in_block, result); });
  }

  /// The last tile may have columns beyond the array.
  template <std::invocable Body>
  void if_present(const Value<int>& column, const Body& body) const {
    if (!is_ragged()) return body();
    if_(first_column_ + column < pass_.columns, body);
  }

  /// A vector has eight lanes, which suits doubles, or sixteen if its group loop has a loop inside.
  template <class Body>
  void for_rows(std::int64_t count, const Body& body) const {
    const Value<int> rows = constant(static_cast<int>(count));
    if (std::same_as<T, float>) {
      group_for(constant(pass_.width),
                [&](const Value<int>& column) { for_(rows, [&](const Value<int>& row) { body(row, column); }); });
    } else {
      for_(rows, [&](const Value<int>& row) {
        group_for(constant(pass_.width), [&](const Value<int>& column) { body(row, column); });
      });
    }
  }

  /// Visits the tile in an order that suits an array whose columns have this stride.
  template <class Body>
  void for_elements(std::int64_t stride, const Body& body) const {
    if (stride != 1) {
      return for_(constant(static_cast<int>(pass_.length)), [&](const Value<int>& row) {
        group_for(constant(pass_.width), [&](const Value<int>& column) { body(row, column); });
      });
    }
    // Columns that lie a power of two apart share a set of the cache, which has room for only so many.
    constexpr int together = 8;
    for_(constant(pass_.width / together), [&](const Value<int>& part) {
      for_(constant(static_cast<int>(pass_.length)), [&](const Value<int>& row) {
        group_for(constant(together), [&](const Value<int>& k) { body(row, times_constant(part, together) + k); });
      });
    });
  }

  /// The butterflies in each of the shorter transforms that a stage works on, within a column.
  [[nodiscard]] std::int64_t places_of(std::size_t stage) const {
    std::int64_t places = pass_.length;
    for (std::size_t done = 0; done <= stage; ++done) places /= pass_.radices[done];
    return places;
  }

  [[nodiscard]] std::int64_t step_of(std::size_t stage) const {
    return places_of(stage) + (stage == 0 ? pass_.gap : 0);
  }

  [[nodiscard]] Legs legs_of(std::size_t stage, const Value<int>& number) const {
    if (stage == 0) return {number, step_of(0), number};
    const auto [transform, place] = split_index(number, places_of(stage));
    const Value<int> part = split_index(number, places_of(0) / pass_.radices[stage]).first;
    return {times_constant(transform, places_of(stage - 1)) + place + times_constant(part, pass_.gap), step_of(stage),
            place};
  }

  /// Where the first `stages` stages leave the results whose index has these lowest digits.
  [[nodiscard]] Value<int> reversed(const Value<int>& digits, std::size_t stages) const {
    Value<int> rest = digits;
    Value<int> place = constant(0);
    for (std::size_t stage = 0; stage < stages; ++stage) {
      const auto parts = split_index(rest, pass_.radices[stage]);
      place = place + times_constant(parts.second, step_of(stage));
      rest = parts.first;
    }
    return place;
  }

  /// A butterfly, and its twiddles.
  [[nodiscard]] Phasors<T> transformed(std::size_t stage, const Phasors<T>& x, const Value<int>& place,
                                       const Value<int>& column) const {
    Phasors<T> y = butterfly(x);
    const StageTwiddles& rows = call_.twiddles.stages[pass_.first_stage + stage];
    if (rows.fine_length == 0) return y;
    const IndexValue place_in_line = times_constant(cast<std::int64_t>(place), pass_.after) +
                                     split_index(block_of(target_stride(), column).first, pass_.after).second;
    const auto parts = split_index(place_in_line, fine_twiddles);
    const auto entry = [&](const IndexValue& index, std::int64_t start) {
      return Phasor<T>::of(call_.twiddles.table[plus_constant(index, start)]);
    };
    Phasors<T> powers;  // From the first.
    std::int64_t row = 0;
    for (std::size_t k = 1; k < y.size(); ++k) {
      if (!has_twiddle_row(static_cast<int>(k))) {
        powers.push_back(powers[k - k % 4 - 1] * powers[k % 4 - 1]);
      } else if (rows.coarse_length == 0) {
        powers.push_back(entry(place_in_line, rows.fine_start + row++ * rows.fine_length));
      } else {
        const Phasor<T> fine = entry(parts.second, rows.fine_start + row * rows.fine_length);
        powers.push_back(fine * entry(parts.first, rows.coarse_start + row++ * rows.coarse_length));
      }
      y[k] = y[k] * powers.back();
    }
    return y;
  }

  const FftPassCall<T>& call_;
  const FftPass& pass_;
  IndexValue first_column_;
  Value<T> imag_in_;
  Value<T> real_out_;
  Value<T> imag_out_;
  IndexValue block_in_;  ///< The elements in a block of an array whose lines have weights.
  IndexValue block_out_;
};

/// A pass's lambda, without its arrays. Recording its thousand operations anew would take most of a launch's time.
class RecordedFftPass {
 public:
  /// All calls must have the same key.
  template <class T>
  Recording bound_to(const FftPassCall<T>& call, const Space& tiles) {
    const std::array views{&call.from.view(), &call.to.view(), &call.twiddles.table.view(),
                           &call.ends.weights_in.view(), &call.ends.weights_out.view()};
    const std::scoped_lock lock(mutex_);
    if (!recording_) {
      const auto body = [&](const IndexValue& number) {
        const FftTile<T> tile(call, number);
        call.pass.lanes != 0 ? tile.record_for_team() : tile.record_for_vectors();
      };
      Recorder recorder(call.what, {});
      record_over<void>(recorder, tiles, body);
      keep(recorder.recording(), views);
    }
    Recording bound = *recording_;
    for (const auto& [array, view] : bindings_) bound.bind(array, *views.at(view));
    return bound;
  }

 private:
  void keep(Recording& recording, std::span<const View* const> views) {
    bindings_.clear();
    for (std::size_t array = 0; array < recording.arrays.size(); ++array) {
      const auto is_own = [&](const View* view) { return overlap(*view, recording.arrays[array].view); };
      const auto found = std::find_if(views.begin(), views.end(), is_own);
      if (found == views.end()) continue;
      bindings_.emplace_back(array, found - views.begin());
      recording.arrays[array].view = {};
    }
    recording_.emplace(recording);
  }

  std::mutex mutex_;
  std::optional<Recording> recording_;
  std::vector<std::pair<std::size_t, std::size_t>> bindings_;  ///< An array's number, and which of a call's it is.
};

struct RecordedFftPasses {
  explicit RecordedFftPasses(DeviceState& /*device*/) {}

  RecentlyUsed<RecordedFftPass> by_key{32};
};

/// On one device, the rest of a plan follows from these.
template <class T>
std::string key_of(const FftPassCall<T>& call) {
  const FftPass& pass = call.pass;
  return formatted("{} {} {} {} {} {} {} {} {} {} {} {} {}", call.what, sizeof(T), pass.before, pass.length, pass.after,
                   pass.columns, call.inner, overlap(call.from.view(), call.to.view()), call.ends.imag_in,
                   call.ends.real_out, call.ends.imag_out, call.ends.weights_in.size(), call.ends.weights_out.size());
}

}  // namespace

template <std::floating_point T>
Event run_fft_pass(const FftPassCall<T>& call) {
  DeviceState& device = call.to.device().state();
  const Space tiles(ceil_div(call.pass.columns, call.pass.width));
  Recording recording = device.part<RecordedFftPasses>().by_key.find_or_add(key_of(call))->bound_to(call, tiles);
  // The usual choice would give each lane four butterflies, but one fills its registers.
  ir::Conditions conditions;
  if (!device.quirks.miscompiles_barriers)
    conditions.team = static_cast<std::uint8_t>(std::bit_width(to_size(call.pass.lanes)));
  return run_loop(recording, {.space = tiles, .conditions = conditions});
}

template Event run_fft_pass(const FftPassCall<float>&);
template Event run_fft_pass(const FftPassCall<double>&);

}  // namespace gridloom::detail
