"""The values that are drawn tell a right formula from one that loses its digits."""

from tests.verify.sources import model, problem

BY_FOURIER = """
    spectra = torch.fft.rfft(x) * torch.fft.rfft(self.w.flip(-1), x.shape[-1])
    return torch.fft.irfft(spectra, x.shape[-1])[..., 2:]
"""
NORMALISED = "return (x - x.mean()) / ({}).sqrt()"


def test_a_convolution_may_go_through_a_transform_but_not_through_half_precision(verify):
    init = "self.w = nn.Parameter(torch.randn(1, 1, 3))"
    given = problem("return F.conv1d(x, self.w)", "n = 256", "torch.rand(1, 1, n)", init)
    half = model("return F.conv1d(x.half().float(), self.w)", init)
    run = verify(given, {"fourier": model(BY_FOURIER, init), "half": half})
    assert (run.of["fourier"].verdict, run.of["half"].verdict) == ("pass", "fail")
    assert "were imprecise" in run.of["fourier"].notes[0]


def test_a_variance_in_one_pass_fails(verify):
    given = problem(NORMALISED.format("x.var(correction=0)"), "n = 64", "torch.rand(n)")
    variances = {"one": "(x * x).mean() - x.mean() ** 2", "two": "((x - x.mean()) ** 2).mean()"}
    run = verify(given, {name: model(NORMALISED.format(v)) for name, v in variances.items()})
    assert (run.of["one"].verdict, run.of["two"].verdict) == ("fail", "pass")
