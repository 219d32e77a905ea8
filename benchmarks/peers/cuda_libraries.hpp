/// \file
/// The handles and the errors of CUDA's libraries.
#pragma once

#include <cublas_v2.h>
#include <cusparse.h>

#include <memory>
#include <stdexcept>
#include <string>

namespace bench::cuda {

inline void require(bool succeeded, const char* library) {
  if (!succeeded) throw std::runtime_error(std::string(library) + " failed");
}
inline void check_blas(cublasStatus_t status) { require(status == CUBLAS_STATUS_SUCCESS, "cuBLAS"); }
inline void check_sparse(cusparseStatus_t status) { require(status == CUSPARSE_STATUS_SUCCESS, "cuSPARSE"); }

/// A library's handle or descriptor, which `make` fills in.
template <class Object, class Destroy, class Make>
std::shared_ptr<Object> owned(Destroy destroy, const Make& make) {
  Object* object = nullptr;
  require(make(&object) == 0, "A constructor of CUDA, cuBLAS or cuSPARSE");
  return {object, destroy};
}

}  // namespace bench::cuda
