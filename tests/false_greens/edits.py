"""Faults and fixes of the engine, as (file, text, replacement)."""

from tests.support import after_fitting

FORECAST = "src/fue/forecast.py"
LATE_INPUTS = (FORECAST, "xi[nobs + l]", "xi[nobs + l - 1]")
NO_YEARLY_FACTORS = (FORECAST, " + _ifadf_ornsop(freq, ifadf or [])", "")
NO_IMPORT = ("src/fue/model.py", "from ._engine import estimate", "from ._engine import estimat")
FEWER_DEGREES = ("src/fue/report.py", "df     = i - nparma", "df     = i - nparma - 1")
NEGATED_RESIDUALS = ("fue_api.c", "= a[1][i];", "= -a[1][i];")
FIRST_RESIDUAL_LOST = after_fitting("result->residuals[0] = 0;")

EXACT_LOG_2PI = ("internal/drvmlest.c", "LOG2PI = 1.837877066", "LOG2PI = 1.8378770664093453")
NO_CUT_AT_40_LAGS = ("fue_api.c", "Tm.Nomega[j] : 40;", "Tm.Nomega[j] : Ts.nobs;")  # BUG-8008
WHOLE_SCALE = (  # BUG-8018
    "src/fue/report.py",
    "def write_pre(",
    "class _Whole(float):\n"
    "    def __format__(self, _):"
    " return f'{float(self):.2f}' if round(self, 2) == self else repr(self)\n"
    "def write_pre(model, *more, **options):\n"
    "    model.refactor = _Whole(model.refactor)\n"
    "    return _write_pre(model, *more, **options)\n"
    "def _write_pre(",
)
SINGLE_PENALTY = (
    "src/fue/report.py",
    "factor * math.log(n_eff)\n",
    "factor / 2 * math.log(n_eff)\n",
)
KEPT_FIT = (  # BUG-8024
    "src/fue/model.py",
    "result = FitResult(raw_with_sigma)\n        self._result = result",
    "result = FitResult(raw_with_sigma)\n        self._result = self._result or result",
)
HALF_YEARLY_FACTORS = [  # BUG-8032, for the factor 1 - B
    (
        "fue_api.c",
        "Tm.nrdiff  = spec->nrdiff;",
        "Tm.nrdiff = spec->nrdiff + (Tm.sper == 2 && spec->ifadf[0]);",
    ),
]
INVERTED_MA = [  # BUG-8011
    (
        FORECAST,
        "theta_coefs = _unscramble(list(ma_est) + ff_ma, ma_s_est, freq)",
        "ma_est, ma_s_est = ([[1 / f[0]] if len(f) == 1 and abs(f[0]) > 1 else f for f in side]"
        " for side in (ma_est, ma_s_est))\n"
        "    theta_coefs = _unscramble(list(ma_est) + ff_ma, ma_s_est, freq)",
    ),
    (
        "src/fue/cast_us.py",
        "    # [3] Fixed-freq AR →",
        "    ma_s_est = [[1 / f[0]] if len(f) == 1 and abs(f[0]) > 1 else f for f in ma_s_est]\n"
        "    # [3] Fixed-freq AR →",
    ),
]
_RELEASE_MODEL = """
#define ROWS(rows, n, first) \\
    if (rows) { for (i = 1; i <= n; i++) if (rows[i]) free(rows[i] + first); free(rows); }
#define ONES(v) if (v) free(v + 1);
static void release_model(void)
{
    int i;
    free_matrix(DataMat, 0, Tm.NdetVar, 1, Ts.nobs);
    ONES(Ts.data) free(Tm.ifadf); free(Tm.rnsop);
    ROWS(Tm.Omega, Tm.NdetVar, 0) ROWS(Tm.Imega, Tm.NdetVar, 0) ONES(Tm.Nomega)
    ROWS(Tm.Delta, Tm.NdetVar, 1) ROWS(Tm.Ielta, Tm.NdetVar, 1) ONES(Tm.Ndelta)
    ROWS(Tm.Ar1, Tm.NumAr1, 0) ROWS(Tm.Ia1, Tm.NumAr1, 0) ONES(Tm.p1)
    ROWS(Tm.Ar2, Tm.NumAr2, 0) ROWS(Tm.Ia2, Tm.NumAr2, 0) ONES(Tm.p2)
    ROWS(Tm.Ma1, Tm.NumMa1, 0) ROWS(Tm.Im1, Tm.NumMa1, 0) ONES(Tm.q1)
    ROWS(Tm.Ma2, Tm.NumMa2, 0) ROWS(Tm.Im2, Tm.NumMa2, 0) ONES(Tm.q2)
    ROWS(Tm.Ar1f, Tm.NumAr1f, 0) ONES(Tm.Ia1f) ONES(Tm.pfre1)
    ROWS(Tm.Ma1f, Tm.NumMa1f, 0) ONES(Tm.Im1f) ONES(Tm.qfre1)
}
"""
NO_LEAK = [  # BUG-8034
    ("fue_api.c", "FueResult *fue_estimate(", _RELEASE_MODEL + "FueResult *fue_estimate("),
    ("fue_api.c", "if (npar == 0) {\n        result", "if (npar == 0) { release_model(); result"),
    after_fitting("release_model();"),
]
