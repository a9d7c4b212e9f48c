// max(x, 0)^2 for Paddle: a correct op, and one whose gradient has a planted fault.

#include <vector>

#include "paddle/extension.h"

namespace {

using Tensors = std::vector<paddle::Tensor>;

// Sets each element of a new tensor like x to formula(index, element), computed in float32.
template <typename Formula>
Tensors Map(const paddle::Tensor& x, Formula formula) {
  paddle::Tensor y = paddle::empty(x.shape(), x.dtype(), x.place());
  if (x.numel() == 0) return {y};
  PD_DISPATCH_FLOATING_AND_HALF_TYPES(x.dtype(), "relu_squared", ([&] {
    const data_t* in = x.data<data_t>();
    data_t* out = y.data<data_t>();
    for (int64_t i = 0; i < x.numel(); ++i) out[i] = data_t(formula(i, float(in[i])));
  }));
  return {y};
}

Tensors Forward(const paddle::Tensor& x) {
  return Map(x, [](int64_t, float value) { return value <= 0 ? 0 : value * value; });
}

Tensors Backward(const paddle::Tensor& x, const paddle::Tensor& upstream) {
  const paddle::Tensor wide = upstream.cast(paddle::DataType::FLOAT32);
  return Map(x, [&](int64_t i, float value) {
    return value <= 0 ? 0 : 2 * value * wide.data<float>()[i];
  });
}

// Fault: the upstream gradient is left out, which sum().backward() would never show.
Tensors ForgetfulBackward(const paddle::Tensor& x, const paddle::Tensor&) {
  return Map(x, [](int64_t, float value) { return value <= 0 ? 0 : 2 * value; });
}

}  // namespace

PD_BUILD_OP(relu_squared).Inputs({"X"}).Outputs({"Y"}).SetKernelFn(PD_KERNEL(Forward));
PD_BUILD_GRAD_OP(relu_squared)
    .Inputs({"X", paddle::Grad("Y")})
    .Outputs({paddle::Grad("X")})
    .SetKernelFn(PD_KERNEL(Backward));

PD_BUILD_OP(forgets_upstream).Inputs({"X"}).Outputs({"Y"}).SetKernelFn(PD_KERNEL(Forward));
PD_BUILD_GRAD_OP(forgets_upstream)
    .Inputs({"X", paddle::Grad("Y")})
    .Outputs({paddle::Grad("X")})
    .SetKernelFn(PD_KERNEL(ForgetfulBackward));
