"""Building the source of problems and candidates."""

import textwrap


def model(forward, init="pass", arguments="", name="ModelNew", inputs="x", before=""):
    init, forward = (textwrap.indent(textwrap.dedent(code), " " * 8) for code in (init, forward))
    return (
        f"{textwrap.dedent(before)}\n"
        f"class {name}(nn.Module):\n"
        f"    def __init__(self, {arguments}):\n"
        f"        super().__init__()\n{init}\n"
        f"    def forward(self, {inputs}):\n{forward}\n"
    )


def problem(forward, sizes, tensors, init="pass", arguments="", inputs="x"):
    return (
        f"{model(forward, init, arguments, 'Model', inputs)}\n{sizes}\n"
        f"def get_inputs():\n    return [{tensors}]\n"
        f"def get_init_inputs():\n    return [{arguments}]\n"
    )


# Its input would take 4 TB.
HUGE = "rows = 2**20\nwidth = 1024 * 1024"
SOFTMAX = problem("return x.softmax(-1)", HUGE, "torch.rand(rows, width)")
RELU = problem("return x.relu()", "n = 2**40", "torch.rand(n)")
