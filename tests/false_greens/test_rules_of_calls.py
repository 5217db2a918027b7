"""The rules in series/rules/ catch faults that no case was written for, in old calls and new."""

import pytest

from tests.support import cli, copy_of, keep_only, records, write_wheel

CASES = ("rules/every_call", "rules/files_read_back", "rules/nonsense_is_refused")
DIAGNOSTICS, MODEL, REPORT = "fue/diagnostics.py", "fue/model.py", "fue/report.py"


def before(file, line, code):
    return file, line, code + line


def new_functions(code):
    return before(DIAGNOSTICS, "def acf(", code + "\n\n")


# By the check that must fail.
FAULTS = {
    "jarque_bera keeps data": before(
        DIAGNOSTICS, "    return st.jarque_bera", "    data = np.asarray(data, float)\n"
        "    if data.flags.writeable: data /= data.std()\n"
    ),
    "the import keeps the process": before(
        "fue/__init__.py", "from .series", "import numpy; numpy.seterr(all='ignore')\n"
    ),
    "a model takes data as a strided array": (
        "fue/_engine.py", "np.ascontiguousarray(ts.data", "np.asarray(ts.data"
    ),
    "a pickled Model gives the same answers": before(
        MODEL, "        raw = estimate(self)\n", "        self._again = lambda: estimate(self)\n"
    ),
    "diagnostics.centred keeps data": new_functions(
        "def centred(data):\n    data -= np.mean(data)\n    return data\n"
    ),
    "the import keeps matplotlib's settings": before(
        "fue/plots.py", "def plot_series(", "import matplotlib; matplotlib.rc('font', size=7)\n"
    ),
    "pacf keeps the process": before(DIAGNOSTICS, "    p[0] = r[0]\n", "    np.random.seed(0)\n"),
    "Model.summary keeps the process": before(
        MODEL, '        return "\\n".join(lines)', '        warnings.simplefilter("ignore")\n'
    ),
    "TimeSeries.describe keeps the process": before(
        "fue/series.py", "        print(out)", "        open('fue.log', 'a').write('x')\n"
    ),
    "plots.plot_histogram keeps residuals": before(
        "fue/plots.py", "    sk = float(_skew(", "    r.sort()\n"
    ),
    "Model.compare keeps others": before(
        MODEL, "            label = m.series.name", "            m.series.name = 'model'\n"
    ),
    "acf takes data as integers": (
        DIAGNOSTICS, "    mu  = x.mean()\n", "    mu  = x.mean().astype(np.asarray(data).dtype)\n"
    ),
    "Model.forecast follows levels times 1e-6": (
        "fue/forecast.py", "np.sqrt(v1) / refactor", "np.sqrt(v1 + 1e-10) / refactor"
    ),
    "Model.forecast follows logs rescaled": (
        "fue/forecast.py", "100.0 * np.sqrt(v3) / refactor", "np.sqrt(v3)"
    ),
    "residuals_start follows a later start": (
        DIAGNOSTICS, "(int(y0) + off // freq,", "(min(int(y0), 1980) + off // freq,"
    ),
    "a start in period 12 of 12 reads back": (
        "fue/inp.py", "begtime = int(obs_toks[1])", "begtime = int(obs_toks[1]) % 12 or 1"
    ),
    "a model refuses more flags than omegas": (
        "fue/intervention.py", "len(self.omega_free) != len", "len(self.omega_free) < len"
    ),
}  # fmt: skip
HARMLESS = new_functions("""
def spread(data):
    return {"sigma": float(np.std(data))}

def standardised(series):
    return type(series)(series.data / series.data.std(), series.freq, series.start)

def forecast_year(model):
    return model.forecast(model.series.freq)

def resampled(data):
    return np.random.default_rng().choice(data, 50)

def smoothed(data, window):
    return np.convolve(data, window)
""")


@pytest.fixture
def rules(bank_template, tmp_path):
    folder = copy_of(bank_template, tmp_path / "bank")
    keep_only(folder, CASES, ["wheel"])
    return folder


def on_wheel(command, workspace, wheel, *options, **expected):
    return cli(
        command, *CASES, "-b", "wheel", "--engine", wheel, *options, cwd=workspace, **expected
    )


def test_each_fault_fails_its_rule_and_is_not_accepted(rules, tmp_path):
    wheel = write_wheel(tmp_path, *FAULTS.values())
    results = on_wheel("run", rules, wheel, "--json", "--no-file", code=1).json["results"]
    failed = {fault["check"] for result in results for fault in result["unexplained"]}
    assert {f"script.check {name}" for name in FAULTS} - failed == set()

    baselines = sorted(rules.glob("reference_runs/baselines/wheel/rules/*"))
    stored = [file.read_bytes() for file in baselines]
    on_wheel("accept", rules, wheel, "--reason", "intended", code=1, says="nothing was accepted")
    assert len(stored) == len(CASES)
    assert [file.read_bytes() for file in baselines] == stored


def test_correct_new_functions_fail_no_rule(rules, tmp_path):
    known = records(rules)
    wheel = write_wheel(tmp_path, HARMLESS)
    results = on_wheel("run", rules, wheel, "--json", code=1).json["results"]
    assert [result["unexplained"] for result in results] == [[]] * len(CASES)
    assert records(rules) == known

    checks = results[0]["checks"]
    for name, outcome in {
        "diagnostics.spread takes data as a list": "passed",
        "diagnostics.forecast_year follows levels times 1e6": "passed",
        "the units of diagnostics.spread": "skipped",
        "diagnostics.resampled takes data as a list": "skipped",
        "diagnostics.smoothed": "skipped",
    }.items():
        assert checks[f"script.check {name}"] == outcome
