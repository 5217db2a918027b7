"""Answer one request: call the package step by step, and send what each step gives."""

import contextlib
import importlib
import importlib.metadata
import json
import sys
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

import machine
import measuring
from as_json import (
    Json,
    failure_as_json,
    fields_of_fit,
    forecast_as_json,
    model_as_json,
    number,
    numbers,
    result_as_json,
)
from listening import all_heard, warnings_heard
from scripting import run_script

EXTENSION = "fue._fue_engine"
IMPORT_SECONDS = 120
# So that a child which hangs does not outlive a script that ran out of time: PR_SET_PDEATHSIG.
END_WITH_PARENT = "if sys.platform == 'linux': import ctypes; ctypes.CDLL(None).prctl(1, 9)"


class ImportedPackage:
    """The imported package, and what importing it did."""

    def __init__(self, folder: Path, withhold: bool, words: Path) -> None:
        self.folder, self.withhold, self.words = folder, withhold, words
        self.failure: Json | None = None
        sys.path[0] = str(folder)
        if withhold:
            sys.modules[EXTENSION] = None  # type: ignore[assignment]
        self.meter = measuring.Meter(folder) if (folder / measuring.TOOLS).exists() else None
        self.load()
        if self.meter:  # only now, since the libraries are slow to import while it runs
            self.meter.start()
            self.load_again()

    def load(self) -> None:
        try:
            self.fue = importlib.import_module("fue")
            if not Path(self.fue.__file__ or "").is_relative_to(self.folder):
                raise ImportError("the folder does not hold the package fue")
        except (Exception, SystemExit) as error:
            self.failure = failure_as_json(error)
            return
        # The package imports these at its first fit, which would be once for every fork. If one
        # fails, it fails again there.
        for name in (EXTENSION, "fue._engine", "fue.cast_us"):
            with contextlib.suppress(Exception):
                importlib.import_module(name)

    def load_again(self) -> None:
        """So that its module-level code is seen to run."""
        for name in [*sys.modules]:
            if name.partition(".")[0] == "fue" and name != EXTENSION:
                del sys.modules[name]
        self.load()


class Job:
    """Each step is sent as it ends, so that a death leaves the earlier ones."""

    def __init__(self, package: ImportedPackage, answers: BinaryIO) -> None:
        self.package, self.answers = package, answers
        self.models: dict[str, Any] = {}
        self.forecast: Any = None  # the last one from forecast_fuf

    def send(self, name: str, value: object) -> None:
        self.answers.write(f'"{name}":{json.dumps(value, separators=(",", ":"))}\n'.encode())
        self.answers.flush()

    def step(self, name: str, call: Callable[..., object], *arguments: object) -> bool:
        self.send("running", name)
        with all_heard() as heard:
            try:
                outcome = {"value": call(*arguments)}
            except Exception as error:
                outcome = {"failure": failure_as_json(error)}
        self.send(name, outcome | heard)
        return "value" in outcome

    def run(self, request: Json) -> None:
        log = Path.cwd() / "executed"
        if self.package.failure:
            self.send("import_failure", self.package.failure)
        elif request["task"] == "script":
            self.script(request["name"], request["files"], log)
        else:
            self.use_file(request)
        if self.package.meter:
            self.package.meter.stop(log)
            self.send("lines", measuring.logged(log))
        self.send("running", "")

    def script(self, name: str, files: dict[str, str], log: Path) -> None:
        """Its child processes get the same engine, and are measured too."""
        startup = ["import sys", END_WITH_PARENT]
        if self.package.withhold:
            startup.append(f"sys.modules[{EXTENSION!r}] = None")
        if self.package.meter:
            startup.append(Path(measuring.__file__).read_text(encoding="utf-8"))
            startup.append(f"measure_until_exit({str(self.package.folder)!r}, {str(log)!r})")
        self.send("running", "script")
        with warnings_heard() as heard:
            outcome = run_script(name, files, "\n".join(startup))
        self.send("script", outcome | heard)

    def use_file(self, request: Json) -> None:
        Path("case.inp").write_bytes(request["content"].encode("latin-1"))
        if request["task"] == "probe":
            self.step("probe", self.probe)
        elif self.step("load", self.load, "case.inp"):
            is_fitted = self.step("fit", self.fit, "case.inp")
            if is_fitted and request["task"] != "fit":
                self.deliver(self.models["case.inp"], request["horizon"])

    def deliver(self, model: Any, horizon: int) -> None:
        errors = numbers(model.std_errors)
        regressors = [entry for entry in model.interventions if entry.type == "custom"]
        if regressors:
            self.step("blind_forecast", lambda: forecast_as_json(model.forecast(horizon)))
        for entry in regressors:
            entry.data = importlib.import_module("numpy").pad(entry.data, (0, horizon))
        self.step("forecast", lambda: forecast_as_json(model.forecast(horizon)))
        self.step("write_out", self.write, model.write_out, "case.out")
        written = self.step("write_pre", self.write, model.write_pre, "case.pre")
        # After the writers, since it replaces the model's result.
        if self.step("forecast_fuf", self.forecast_fuf, model, horizon):
            self.step("kept_fit", lambda: numbers(model.std_errors) == errors)
            if hasattr(model, "_fuf_horizon"):  # the command fuf takes no other file
                self.step("write_fuf_out", self.write_fuf_out, model)
        if written and self.step("reload", self.load, "case.pre"):
            self.step("refit", lambda: number(self.models["case.pre"].fit().loglik))

    def forecast_fuf(self, model: Any, horizon: int) -> Json:
        self.forecast = model.forecast_fuf(horizon)
        return forecast_as_json(self.forecast)

    def write_fuf_out(self, model: Any) -> Json:
        text = self.write(partial(model.write_fuf_out, self.forecast), "forecast.out")
        return {"text": text, "residuals": numbers(model.residuals.data)}

    def load(self, name: str) -> Json:
        _, self.models[name] = self.package.fue.load(name)
        return model_as_json(self.models[name])

    def write(self, writer: Callable[[str], object], name: str) -> str:
        writer(name)
        return Path(name).read_text(errors="replace")

    def fit(self, name: str) -> Json:
        """The result, and each search behind it as the engine returned it."""
        model, binding, searches = self.models[name], importlib.import_module("fue._engine"), []
        estimate = binding.estimate

        def watched(*arguments: Any, **options: Any) -> Any:
            raw = estimate(*arguments, **options)
            if not raw["ifault"]:
                searches.append(result_as_json({**raw, "residuals": ()}))
            elif name == "case.inp":  # a model need not keep the result of a fit that failed
                self.send("ifault", int(raw["ifault"]))
            return raw

        vars(binding)["estimate"] = watched
        try:
            model.fit()
        finally:
            vars(binding)["estimate"] = estimate
        return result_as_json(fields_of_fit(model)) | {
            "searches": searches,
            "extension_loaded": bool(sys.modules.get(EXTENSION)),
        }

    def probe(self) -> Json:
        fue, called = self.package.fue, set()

        def watch(_: object, event: str, function: Any) -> None:
            if event == "c_call":
                called.add(function.__name__)

        _, model = fue.load("case.inp")
        sys.setprofile(watch)
        try:
            model.fit()
        finally:
            sys.setprofile(None)
        found = [*importlib.metadata.distributions(name="fue", path=[str(self.package.folder)])]
        return {
            "engine": "c" if "fue_estimate" in called else "python",
            "claimed_engine": fue.engine_backend() if hasattr(fue, "engine_backend") else "",
            "version": str(getattr(fue, "__version__", "")),
            "metadata_version": next((entry.version for entry in found), ""),
            "said": "".join(
                path.read_text(errors="replace") for path in (self.package.words, Path("words"))
            ),
            **machine.description(),
            "broken": self.broken(point for entry in found for point in entry.entry_points),
        }

    def broken(self, commands: Iterable[importlib.metadata.EntryPoint]) -> dict[str, str]:
        """Of what ships and no fit loads, the modules must compile and the commands load."""
        folder, errors = self.package.folder, {}
        loaded = {getattr(module, "__file__", None) for module in list(sys.modules.values())}
        shipped = (path.relative_to(folder).as_posix() for path in folder.glob("fue/**/*.py"))
        checks: dict[str, Callable[[], object]] = {
            name: partial(compile, (folder / name).read_bytes(), name, "exec")
            for name in sorted(shipped)
            if str(folder / name) not in loaded
        }
        for name, check in (checks | {f"command {c.name}": c.load for c in commands}).items():
            try:
                check()
            except Exception as error:
                errors[name] = "{kind}: {message}".format(**failure_as_json(error))
        return errors
