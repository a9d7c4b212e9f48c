from tensorfuzz.backends.oneflow.bindings.elementwise_forms import native

BINDINGS = {name: native(name) for name in ("floor", "ceil", "trunc", "round")}
