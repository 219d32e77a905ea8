/// \file
/// A Fourier transform as passes over memory or, for a length with a large prime factor, as a convolution.
#include <mutex>

#include <gridloom/detail/lines.hpp>
#include <gridloom/error.hpp>
#include <gridloom/fft.hpp>

#include "algorithm/fft_pass.hpp"
#include "base/arithmetic.hpp"
#include "base/format.hpp"
#include "base/recently_used.hpp"
#include "launch/launch.hpp"
#include "queue/capturing.hpp"
#include "record/recording.hpp"

namespace gridloom::detail {
namespace {

template <class T>
using Signal = Array<std::complex<T>>;

/// A device's tables for the lengths that it has transformed lately.
template <class Tables>
class KeptFftTables {
 public:
  explicit KeptFftTables(DeviceState& device) : device_(device) {}

  std::shared_ptr<const Tables> of(std::int64_t length) {
    const std::shared_ptr<Entry> entry = entries_.find_or_add(std::to_string(length));
    if (auto found = read(*entry)) return found;
    // All streams and graphs share them, so they must not lie behind one's held or failed commands.
    const CaptureScope outside(nullptr);
    const StreamScope apart{Stream(Device(device_))};
    auto made = std::make_shared<const Tables>(Device(device_), length);
    const std::scoped_lock lock(mutex_);
    if (!*entry) *entry = made;
    return made;
  }

 private:
  using Entry = std::shared_ptr<const Tables>;

  Entry read(const Entry& entry) {
    const std::scoped_lock lock(mutex_);
    return entry;
  }

  DeviceState& device_;
  std::mutex mutex_;
  RecentlyUsed<Entry> entries_{16};
};

template <class Tables>
std::shared_ptr<const Tables> fft_tables(const Device& device, std::int64_t length) {
  return device.state().part<KeptFftTables<Tables>>().of(length);
}

template <class T>
FftEnds<T> ends_of(FftDirection direction, std::int64_t length) {
  if (direction == FftDirection::forward) return {};
  const auto scale = static_cast<T>(1 / static_cast<double>(length));
  return {-1, scale, -scale};
}

/// For a length that has stages. `work` has whole lines for the passes to go through, and may be `in` or `out`. Any two
/// arrays are the same, or do not overlap.
template <class T>
Event transform_in_passes(const char* what, const Lines& lines, const Signal<T>& in, const Signal<T>& work,
                          const Signal<T>& out, const FftEnds<T>& ends) {
  const Device device = out.device();
  const auto twiddles = fft_tables<Twiddles<T>>(device, lines.length);
  const std::vector<FftPass> passes =
      plan_fft({lines.outer, lines.length, lines.inner, sizeof(std::complex<T>)}, device.capabilities());
  // Passes take turns with `work` and a spare array. The last can work in place, so either may hold its input.
  const bool is_in_place = overlap(in.strided(), work.strided());
  const bool needs_spare = passes.size() > (is_in_place ? 1 : 2);
  const Signal<T> spare = needs_spare ? Signal<T>::uninitialized(device, work.shape()) : Signal<T>();
  Signal<T> from = in;
  Event done;
  for (std::size_t number = 0; number < passes.size(); ++number) {
    const bool is_last = number + 1 == passes.size();
    const Signal<T>& to = is_last ? out : (number % 2 == 0) != is_in_place ? work : spare;
    FftEnds<T> own = is_last ? ends : FftEnds<T>();
    own.imag_in = number == 0 ? ends.imag_in : 1;
    own.weights_in = number == 0 ? ends.weights_in : Signal<T>();
    done = run_fft_pass<T>({what, passes[number], lines.inner, *twiddles, from, to, own});
    from = to;
  }
  return done;
}

/// For Bluestein's algorithm. As 2 j k = j^2 + k^2 - (k - j)^2, a transform is a product with a chirp, a convolution
/// with its conjugate, and that product again.
template <class T>
struct Chirp {
  Chirp(const Device& device, std::int64_t length) {
    const std::int64_t padded = ceil_power_of_two(2 * length - 2);
    std::vector<std::complex<T>> roots;
    std::vector<std::complex<T>> wrapped(to_size(padded));
    for (std::int64_t j = 0, square = 0; j < length; square = (square + 2 * j + 1) % (2 * length), ++j) {
      roots.emplace_back(root_of_unity(square, 2 * length));
      wrapped[to_size(j)] = wrapped[to_size((padded - j) % padded)] = roots.back();
    }
    wave = Signal<T>(device, roots);
    spectrum = Signal<T>(device, wrapped);
    transform_in_passes<T>("fft", {.length = padded}, spectrum, spectrum, spectrum, {});
  }

  Signal<T> wave;
  /// At the convolution's length. The wave is even there, so its conjugate has the conjugate of this.
  Signal<T> spectrum;
};

/// The three products are made as the two transforms load and store. The second is an inverse: a forward transform
/// whose input and output are conjugated.
template <class T>
Event transform_by_convolution(const char* what, const Lines& lines, const Signal<T>& in, const Signal<T>& out,
                               const FftEnds<T>& ends) {
  const auto chirp = fft_tables<Chirp<T>>(out.device(), lines.length);
  const Lines padded{lines.outer, chirp->spectrum.size(), lines.inner};
  const auto work = Signal<T>::uninitialized(out.device(), padded.outer * padded.length * padded.inner);
  const FftEnds<T> inverse = ends_of<T>(FftDirection::inverse, padded.length);
  transform_in_passes<T>(what, padded, in, work, work,
                         {ends.imag_in, inverse.real_out, inverse.imag_out, chirp->wave, chirp->spectrum});
  return transform_in_passes<T>(what, padded, work, work, out, {1, ends.real_out, -ends.imag_out, {}, chirp->wave});
}

}  // namespace

template <std::floating_point T>
Event fourier_transform(const Strided& in, const Strided& out, Axis axis, FftDirection direction) {
  const char* const what = direction == FftDirection::forward ? "fft" : "ifft";
  refuse_inside_lambda("take a Fourier transform");
  const Lines lines = lines_of(what, in.shape, axis);
  if (in.shape != out.shape) {
    throw ArgumentError(formatted("{}: the input is {}, but the output is {}; they must have the same shape", what,
                                  to_string(in.shape), to_string(out.shape)));
  }
  if (in.shape.size() == 0) return {};
  const Device device(device_for(std::array{array_argument(in.view), array_argument(out.view)}, what));
  if (std::same_as<T, double> && !device.capabilities().fp64)
    throw DeviceError(formatted("{}: {} has no double precision; use std::complex<float>", what, device.name()));
  if (lines.length == 1) return copy(in, out);

  // A view's dense copy is scratch, so it can take the results too.
  const Shape flat{in.shape.size()};
  Signal<T> from(gathered(in).view, flat);
  const Signal<T> to = !out.strides ? Signal<T>(out.view, flat)
                       : in.strides ? from
                                    : Signal<T>::uninitialized(device, flat);
  if (overlap(from.strided(), to.strided()) && from.view().offset != to.view().offset) {
    gridloom::copy(from, to);
    from = to;
  }
  const FftEnds<T> ends = ends_of<T>(direction, lines.length);
  const Event done = has_fft_stages(lines.length) ? transform_in_passes(what, lines, from, to, to, ends)
                                                  : transform_by_convolution(what, lines, from, to, ends);
  return out.strides ? copy(to.strided(), out) : done;
}

template Event fourier_transform<float>(const Strided&, const Strided&, Axis, FftDirection);
template Event fourier_transform<double>(const Strided&, const Strided&, Axis, FftDirection);

}  // namespace gridloom::detail
