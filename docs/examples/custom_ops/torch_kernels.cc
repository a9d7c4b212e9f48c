// max(x, 0)^2 for PyTorch: one correct kernel, and two with a planted fault.

#include <ATen/ops/empty.h>
#include <torch/library.h>

#include <cstdlib>

namespace {

constexpr int64_t kBlock = 8;

at::Tensor apply(const at::Tensor& x, const float* values) {
  at::Tensor y = at::empty(x.sizes(), x.options());
  float* out = y.mutable_data_ptr<float>();
  for (int64_t i = 0; i < x.numel(); ++i) out[i] = values[i] <= 0 ? 0 : values[i] * values[i];
  return y;
}

at::Tensor relu_squared(const at::Tensor& x) {
  const at::Tensor dense = x.contiguous();
  return apply(dense, dense.const_data_ptr<float>());
}

// Fault: a transposed input is dense too, but its elements lie in another order.
at::Tensor ignores_strides(const at::Tensor& x) {
  if (!x.is_non_overlapping_and_dense()) return relu_squared(x);
  return apply(x, x.const_data_ptr<float>());
}

// Fault: an assertion that whole blocks are never followed by a partial one.
at::Tensor aborts(const at::Tensor& x) {
  if (x.numel() > kBlock && x.numel() % kBlock != 0) std::abort();
  return relu_squared(x);
}

}  // namespace

TORCH_LIBRARY(example, library) {
  library.def("relu_squared(Tensor x) -> Tensor");
  library.def("ignores_strides(Tensor x) -> Tensor");
  library.def("aborts(Tensor x) -> Tensor");
}

TORCH_LIBRARY_IMPL(example, CPU, library) {
  library.impl("relu_squared", relu_squared);
  library.impl("ignores_strides", ignores_strides);
  library.impl("aborts", aborts);
}
