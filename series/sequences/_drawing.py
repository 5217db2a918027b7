"""Draw a sequence of statements by its seed. The calls are found in the package, by introspection.

A cache that forgets a field shows only if two calls differ in that field alone. So the sequence
changes one feature of the model `a` at a time, and after each it fits and makes its calls again.
"""

import inspect
import math
from random import Random

import fue

LENGTH = 32
# For each call of the package, by the name of the parameter. `{m}` is the model.
ARGUMENTS = {
    "model": "{m}",
    "others": "b",
    "data": "{m}.series.data",
    "horizon": "{horizon}",
    "lags": "{horizon}",
    "fr": "{m}.forecast({horizon})",
    "sigma2": "0.5",
    "path": "'file.pre'",
    "type": "'impulse'",
    "at": "9",
    "nobs": "{m}.series.nobs",
    "freq": "{m}.series.freq",
}
OPTIONAL_BUT_GIVEN = ("horizon", "lags", "others")
READERS = {
    "load": "fue.load(({m}.write_pre('file.pre'), 'file.pre')[1])",
    "load_fuf": "fue.load_fuf(({m}.write_fuf({horizon}, path='file.inp'), 'file.inp')[1])",
}
# They import scipy.stats, which takes longer than a whole sequence.
SLOW = ("jarque_bera", "ljung_box")
EDITS_OF_SEEDS = ("a.ar[0][0] = -0.4", "a.ma = [[0.3]]", "a.mu0 = 0.4")
FORECASTS = ("a.forecast(horizon=4)", "a.forecast_fuf(horizon=4)")


def draw(seed, slow=False):
    source = Random(seed)
    calls, _ = public_calls(slow)
    data = [20 + t / 8 + math.sin(t * t) + source.gauss(0, 0.5) for t in range(LENGTH)]
    series = f"fue.TimeSeries({[round(value, 2) for value in data]}, freq=4, start=(1990, 1))"
    start = f"a.ar, a.ma, a.mu0 = [[{source.randint(1, 4) / 10}]], [[0.5]], 0.1"

    def round_on(name, share=1.0):
        horizon = 4 if share == 1 else 7
        chosen = source.sample(calls, round(share * len(calls)))
        return [call.format(m=name, horizon=horizon) for call in chosen]

    excursions = list(one_feature_at_a_time(source))
    source.shuffle(excursions)
    episodes = [[start, "a.fit()", *round_on("a")]]
    for edits, undoing in excursions:
        episode = []
        for edit in edits:
            # Before the next fit, the estimates are still the same too.
            episode += [edit, *FORECASTS, start]
            episode += [edit] if edit in EDITS_OF_SEEDS else []
            episode += ["a.fit()"]
            episode += round_on("a") if edit == edits[0] else FORECASTS
        episodes.append([*episode, undoing, *FORECASTS])
    for episode in with_other_models(start, round_on):
        episodes.insert(source.randint(1, len(episodes)), episode)
    statements = [
        f"a = fue.Model({series}, ar=[[0.3]], d=1)",
        "b = fue.Model(a.series, ma=[[0.2]], d=1, boxlam=0.0)",
        *round_on("a"),
        "b.fit()",
    ]
    for episode in episodes:
        statements += episode
    return statements


def one_feature_at_a_time(source):
    """Edits that follow each other, and the statement that undoes them.

    Every call follows the first edit. Only the fit and the forecasts follow the finer ones.
    """
    place = source.randrange(1, LENGTH - 1)
    of_data = [f"a.series.data[{place}] += 1", "a.series.data[:] *= 1.1"]
    yield [*of_data, "a.series.data = a.series.data[:-1]"], f"a.series.data[{place}] -= 1"
    yield ["a.series.name = 'other'"], "a.series.name = 'series'"
    yield ["a.series.start = (1992, 1)"], "a.series.start = (1990, 1)"
    yield ["a.boxlam = 0.0", "a.boxlam = 0.5"], "a.boxlam = 1.0"
    yield ["a.refactor = 10.0"], "a.refactor = 1.0"
    yield ["a.d = 2"], "a.d = 1"
    yield ["a.D = 1", "a.series.freq = 12"], "a.D, a.series.freq = 0, 4"
    yield ["a.ifadf = [0, 1, 0]"], "a.ifadf = []"
    yield ["a.hessian = 'bfgs'"], "a.hessian = 'fd'"
    yield ["a.ar_free = [[False]]", "a.ma_free = [[False]]"], "a.ar_free = a.ma_free = None"
    yield list(EDITS_OF_SEEDS), "a.ma = [[0.5]]"
    # A fit moves a free coefficient, so each edit of a flag sets the coefficient again.
    for name in ("ar_s", "ma_s"):
        held = f"a.{name}, a.{name}_free = [[0.2]], [[False]]"
        edits = [f"a.{name} = [[0.2]]", held, f"a.{name}[0][0] = 0.3"]
        yield edits, f"a.{name}, a.{name}_free = [], None"
    for name in ("ar_f", "ma_f"):
        free = f"a.{name} = [fue.FixedFreqFactor(1, -0.2)]"
        held = f"a.{name} = [fue.FixedFreqFactor(1, -0.2, free=False)]"
        edits = [free, held, f"a.{name}[0].coef = -0.3", f"a.{name}[0].freq = 0.5"]
        yield edits, f"a.{name} = []"
    not_invertible = "a.ma_s, a.ma_s_free = [[0.3, 1.2]], [[False, False]]"
    yield [not_invertible, "a.chkma = False"], "a.ma_s, a.ma_s_free, a.chkma = [], None, True"
    for name, parameter in inspect.signature(fue.Model).parameters.items():
        if isinstance(parameter.default, bool) and name != "chkma":
            yield [f"a.{name} = {not parameter.default}"], f"a.{name} = {parameter.default}"
    yield from of_inputs(source, place)


def of_inputs(source, place):
    held = "omega=[0.5], omega_free=[False]"
    step = [
        "a.interventions = [fue.Intervention('step', 12, omega=[0.5])]",
        f"a.interventions = [fue.Intervention('step', 12, {held})]",
        "a.interventions[0].at += 1",
        "a.interventions[0].omega[0] = 0.7",
        "a.interventions[0].delta, a.interventions[0].delta_free = [0.5], [False]",
        "a.interventions[0].delta[0] = 0.2",
        "a.interventions[0].delta_free[0] = True",
    ]
    yield step, "a.interventions = []"
    wave = [
        f"a.interventions = [fue.Intervention('cos', {held})]",
        "a.interventions[0].type = 'sin'",
        "a.interventions[0].harmonic = 0.5",
    ]
    yield wave, "a.interventions = []"
    values = [source.randint(0, 3) for _ in range(LENGTH + 7)]
    regressor = [
        f"a.interventions = [fue.Intervention('custom', {held}, data={values})]",
        f"a.interventions[0].data[{place}] += 1",
    ]
    yield regressor, "a.interventions = []"
    dates = [
        f"a.series.freq, a.interventions = 12, [fue.Intervention('easter', {held})]",
        "a.series.start = (1991, 1)",
        "a.series.start = (1991, 2)",
    ]
    yield dates, "a.series.freq, a.series.start, a.interventions = 4, (1990, 1), []"


def with_other_models(start, round_on):
    """Failures, copies, and second models on the same data."""
    yield ["a.ar = [[1.5]]", "a.fit()", *round_on("a", 0.5), start, "b.fit()", *round_on("b")]
    yield ["a.forecast('four')", "a.write_pre('no folder/file.pre')", *round_on("a", 0.5)]
    yield ["b = copy.deepcopy(a)", *round_on("b", 0.5), "b.ar[0][0] = 0.1", "b.fit()"]
    yield [start, "b = a.add_intervention('step', 20)", "b.fit()", *round_on("b", 0.5)]
    twins = []
    for power in (1.0, 0.0):
        twins += [f"b = fue.Model(a.series, ar=[[0.3]], d=1, boxlam={power})"]
        twins += ["b.fit()", *round_on("b")]
    yield twins
    # What a call returns is the caller's own.
    yield ["a.forecast(4).level.fill(0)", "a.forecast(4)"]
    yield ["fue.datasets.sfny().data.fill(0)", "fue.datasets.sfny()"]
    yield ["b = fue.Model(fue.datasets.sfny(), ar=[[0.3]])", "b.fit()", *round_on("b", 0.5)]


def public_calls(slow):
    """A statement for each public method and function, and the reason for each that has none."""
    exported = [(name, getattr(fue, name)) for name in fue.__all__]
    owners = {
        "{m}": inspect.getmembers(fue.Model),
        "{m}.series": inspect.getmembers(fue.TimeSeries),
        "fue": exported,
    }
    calls, left_out = {}, {}
    for owner, members in owners.items():
        for name, function in members:
            # A function with a method's name is what that method calls.
            if name[0] == "_" or name in ("fit", *calls) or not is_function(function):
                continue
            parameters = parameters_to_give(function)
            unknown = [parameter for parameter in parameters if parameter not in ARGUMENTS]
            if name.startswith("plot") or name == "write_forecast_report":
                left_out[name] = "it draws figures"
            elif name in SLOW and not slow:
                left_out[name] = "only `hunt` draws it"
            elif unknown:
                left_out[name] = f"ARGUMENTS in _drawing.py has no value for {unknown[0]}"
            else:
                calls[name] = READERS.get(name) or call_of(f"{owner}.{name}", parameters)
    return list(calls.values()), left_out


def parameters_to_give(function):
    given = {}
    for name, parameter in inspect.signature(function).parameters.items():
        is_variadic = parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
        is_required = parameter.default is parameter.empty and not is_variadic
        if name != "self" and (is_required or name in OPTIONAL_BUT_GIVEN):
            given[name] = parameter
    return given


def call_of(function, parameters):
    arguments = []
    for name, parameter in parameters.items():
        keyword = "" if parameter.kind == parameter.VAR_POSITIONAL else f"{name}="
        arguments.append(keyword + ARGUMENTS[name])
    call = f"{function}({', '.join(arguments)})"
    return f"{call}, Path('file.pre').read_bytes()" if "path" in parameters else call


def is_function(member):
    """Also one behind a decorator such as `lru_cache`. Classes and their constructors are not."""
    return callable(member) and not (inspect.isclass(member) or inspect.ismethod(member))
