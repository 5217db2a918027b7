# Upstream's bug records. `diff` names them, and `tox -e replay` asks whether we would find them.
#
# mended    The first published release without the bug.
# check     The check that it fails, with a part of its `mark`.
# inputs    It needs one of these inputs. `drift` needs a differenced model with a mean.
# quantity  A quantity that its fix changes, where the check cannot always tell.
# had       For the replay: `case` on `build` of this release must fail the check. On `clean`, by
#           default `mended`, no check of that group may fail.
# unseen    Why no check can show it.

# 0.1.7 has record 4 in the same group.
- {record: 1, title: The drift of a differenced series is counted twice in forecasts, mended: 0.1.7,
   check: forecast.values, mark: level, drift: true, had: 0.1.4, clean: 0.1.8, case: package/drift}
- {record: 2, title: The binding cannot pass a factor of order 17, mended: 0.1.7,
   check: fit.status, mark: IndexError, had: 0.1.4, case: package/ar_of_order_17}
# 0.1.7 has record 23 in the same script.
- {record: 3, title: The years run together on the plot of annual residuals, mended: 0.1.7,
   check: script.passes, mark: get_xticks, had: 0.1.4, clean: 0.1.16, case: scripts/plots}
- {record: 4, title: forecast_fuf uses the seeds of a fitted model, mended: 0.1.8,
   check: forecast.fuf, had: 0.1.7}
# This record has two halves, and a row for each. The restarts of 0.1.17 mend the first.
- {record: 5, title: A search that is stuck far below the maximum passes for converged,
   mended: 0.1.17, check: fit.converged, quantity: fit.searches, had: 0.1.7,
   case: PRICES/IPC/Trimestral/Sample_1.2003_4.2019/Mod/Coint/R.4}
# 0.1.17 ends in the same basin on Windows, but no longer calls that converged.
- {record: 5, title: On Windows a wrong optimum passes for converged, mended: 0.1.17,
   check: fit.converged, had: 0.1.7, build: wheel-windows, case: platform/other_basin_on_windows}
- {record: 6, title: A compensated impulse is read as a plain one, mended: 0.1.9,
   check: read.model, mark: kind_of_input, inputs: [compimp], had: 0.1.8, case: features/compimp}
- {record: 7, title: The C program leaves easter and trend out of its .pre,
   unseen: It is in the stand-alone C program; no release of the package holds that writer.}
- {record: 8, title: The C program crashes as it plots a degenerate fit,
   unseen: It is in the stand-alone C program; record 9 is the half that the package shares.}
- {record: 9, title: An error in GSL aborts the interpreter, mended: 0.1.9,
   check: fit.status, mark: malformed_crash, had: 0.1.8, case: refused/nan}
- {record: 10, title: A file in Latin-1 cannot be read, mended: 0.1.10,
   check: read.model, mark: UnicodeDecodeError, had: 0.1.9, case: ordinary/latin1}
- {record: 11, title: A file without the section of bands cannot be read, mended: 0.1.10,
   check: read.model, mark: ValueError, had: 0.1.9, case: ordinary/no_bands}
- {record: 12, title: A stop on the AR boundary of Series A is called converged, mended: 0.1.10,
   check: fit.converged, had: 0.1.9, case: box_jenkins/a1}
- {record: 13, title: A model without ARMA factors kills the interpreter, mended: 0.1.14,
   check: fit.status, mark: Segmentation fault, had: 0.1.11, case: features/no_arma}
- {record: 14, title: 'Forecasts ignore compimp, easter and trend', mended: 0.1.14,
   check: forecast.values, mark: level, inputs: [compimp, easter, trend], had: 0.1.11,
   case: features/trend}
- {record: 15, title: Standard errors depend on the path of the search, mended: 0.1.17,
   check: fit.std_errors, mark: unnamed_method, quantity: se_method, had: 0.1.16,
   case: features/compimp}
- {record: 16, title: The package calls itself by an older version, mended: 0.1.16,
   check: package.version, had: 0.1.14}
- {record: 17, title: A missing column is read as zeros, mended: 0.1.16,
   check: read.refusal, had: 0.1.14, case: refused/missing_column}
- {record: 18, title: An undated series is read as an annual one, mended: 0.1.16,
   check: read.model, mark: dated, had: 0.1.14, case: features/undated}
- {record: 19, title: A fixed-frequency coefficient of minus zero is refused, mended: 0.1.16,
   check: read.model, mark: ValueError, had: 0.1.14, case: package/fixed_ar_seed_of_zero}
- {record: 20, title: Two coefficients of δ(B) run together in the .pre, mended: 0.1.16,
   check: rewrite.file, mark: unreadable, had: 0.1.14, case: features/transfer_function}
- {record: 21, title: The .pre rounds values that are fixed, mended: 0.1.16,
   check: rewrite.file, mark: fixed_value, had: 0.1.14, case: features/tiny_coefficient}
- {record: 22, title: The numeric name of an annual series is taken for its year, mended: 0.1.16,
   check: read.model, mark: first_year, had: 0.1.14, case: ordinary/annual_numeric_name}
- {record: 23, title: The plot of residuals has wrong dates and degrees of freedom, mended: 0.1.16,
   check: script.passes, mark: Q(8), had: 0.1.14, case: scripts/plots}
- {record: 24, title: The Python engine takes over without a word, mended: 0.1.17,
   check: package.engine, mark: silent, had: 0.1.16, build: python}
- {record: 25, title: The line search never ends on a NaN,
   unseen: No file was found that takes the line search to a NaN; the record calls the optimiser
     directly.}
- {record: 26, title: Jarque–Bera divides n by 6 in whole numbers, mended: 0.1.17,
   check: report.figures, mark: jarque_bera, had: 0.1.16, case: box_jenkins/e1}
