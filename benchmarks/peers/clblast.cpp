#include <gridloom/interop.hpp>
//
#include <clblast.h>

#include <stdexcept>

#include "peers/matrix_peers.hpp"
#include "sampled.hpp"

namespace bench::clblast {
namespace {

using gridloom::Array;

/// Calls a routine on gridloom's own stream, and waits for it.
template <class F>
void call(const F& routine) {
  cl_command_queue queue = gridloom::interop::queue(gridloom::current_stream());
  if (routine(&queue) != ::clblast::StatusCode::kSuccess || clFinish(queue) != CL_SUCCESS)
    throw std::runtime_error("CLBlast failed");
}

class Buffer {
 public:
  explicit Buffer(Floats values) : array_(values), handle_(gridloom::interop::buffer(array_)) {}

  operator cl_mem() const { return handle_; }
  std::vector<float> operator()() const { return array_.to_vector(); }

 private:
  Array<float> array_;
  cl_mem handle_;
};

template <class F>
Prepared reduction(const F& routine) {
  return scalar_job([routine, out = Buffer(std::array{0.0f})] {
    float value = 0;
    call([&](cl_command_queue* queue) {
      const auto status = routine(out, queue);
      clEnqueueReadBuffer(*queue, out, CL_FALSE, 0, sizeof(value), &value, 0, nullptr, nullptr);
      return status;
    });
    return value;
  });
}

}  // namespace

Prepared sum(Floats x) {
  return reduction([n = x.size(), xs = Buffer(x)](cl_mem out, cl_command_queue* queue) {
    return ::clblast::Sum<float>(n, out, 0, xs, 0, 1, queue);
  });
}

Prepared dot(Floats x, Floats y) {
  return reduction([n = x.size(), xs = Buffer(x), ys = Buffer(y)](cl_mem out, cl_command_queue* queue) {
    return ::clblast::Dot<float>(n, out, 0, xs, 0, 1, ys, 0, 1, queue);
  });
}

Prepared saxpy(float a, Floats x, Floats y) {
  const Buffer ys(y);
  return {[a, n = x.size(), xs = Buffer(x), ys] {
            call([&](cl_command_queue* queue) { return ::clblast::Axpy(n, a, xs, 0, 1, ys, 0, 1, queue); });
          },
          ys};
}

Prepared transpose(Floats x, std::int64_t columns) {
  const Buffer out(x);
  const auto n = static_cast<std::size_t>(columns);
  return {[out, n, m = x.size() / n, in = Buffer(x)] {
            call([&](cl_command_queue* queue) {
              return ::clblast::Omatcopy(::clblast::Layout::kRowMajor, ::clblast::Transpose::kYes, m, n, 1.0f, in, 0, n,
                                         out, 0, m, queue);
            });
          },
          out};
}

Prepared gemv(Floats a, std::int64_t columns, Floats x, bool transposed) {
  // It gives each result to one work-item, and would take seconds over a few long lines.
  if (x.size() > 65536) return {};
  const Buffer ys(a.first(a.size() / x.size()));
  const auto n = static_cast<std::size_t>(columns);
  return {[ys, transposed, n, m = a.size() / n, matrix = Buffer(a), xs = Buffer(x)] {
            call([&](cl_command_queue* queue) {
              return ::clblast::Gemv(::clblast::Layout::kRowMajor,
                                     transposed ? ::clblast::Transpose::kYes : ::clblast::Transpose::kNo, m, n, 1.0f,
                                     matrix, 0, n, xs, 0, 1, 0.0f, ys, 0, 1, queue);
            });
          },
          ys};
}

Prepared matmul(ProductSize size) {
  const auto m = static_cast<std::size_t>(size.rows);
  const auto k = static_cast<std::size_t>(size.depth);
  const auto n = static_cast<std::size_t>(size.columns);
  const auto input = [](int sequence, std::size_t count) {
    std::vector<float> values(count);
    for (std::size_t i = 0; i < count; ++i) values[i] = input_at(sequence, static_cast<std::int64_t>(i));
    return Buffer(values);
  };
  const Buffer c{std::vector<float>(m * n)};
  return {[=, a = input(0, m * k), b = input(1, k * n)] {
            call([&](cl_command_queue* queue) {
              constexpr auto plain = ::clblast::Transpose::kNo;
              return ::clblast::Gemm(::clblast::Layout::kRowMajor, plain, plain, m, n, k, 1.0f, a, 0, k, b, 0, n, 0.0f,
                                     c, 0, n, queue);
            });
          },
          [c] {
            const std::vector<float> all = c();
            std::vector<float> samples;
            for (const int place : sampled_places(std::ssize(all)))
              samples.push_back(all[static_cast<std::size_t>(place)]);
            return samples;
          }};
}

}  // namespace bench::clblast
