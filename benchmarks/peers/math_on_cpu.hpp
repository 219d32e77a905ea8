/// \file
/// A job of math_suite.cpp on OpenMP's threads.
#pragma once

#include "math_jobs.hpp"

namespace bench {

/// `function` takes and gives `Lanes` numbers of type T: a vector of them, or with one lane the number itself.
template <class T, int Lanes, class Function>
Prepared math_on_cpu(const MathJob& job, Function function) {
  const auto out = std::make_shared<std::vector<float>>(job.x.size());
  const auto run = [=] {
#pragma omp parallel for
    for (std::size_t first = 0; first < out->size(); first += Lanes) {
      if constexpr (Lanes == 1) {
        (*out)[first] =
            static_cast<float>(sum_of_passes<T>(job.x[first], job.y[first], job.passes, job.step, function));
      } else {
        using Vector [[gnu::vector_size(Lanes * sizeof(T))]] = T;
        Vector x{};
        Vector y{};
        for (std::size_t k = 0; k < Lanes; ++k) {
          x[k] = job.x[first + k];
          y[k] = job.y[first + k];
        }
        const Vector total = sum_of_passes(x, y, job.passes, Vector{} + T{job.step}, function);
        for (std::size_t k = 0; k < Lanes; ++k) (*out)[first + k] = static_cast<float>(total[k]);
      }
    }
  };
  return {run, [out] { return *out; }};
}

}  // namespace bench
