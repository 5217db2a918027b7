# Upstream's 26 bug records, as questions: does `aspect` of `case` draw an objection on `build` of
# the release `had`, and none on the release `fixed`? Both are published releases, so `fixed` can
# be later than the record's own. The aspect `package` needs no case. `mark` is part of the assert
# that must fail, in a script case with several. `unseen` says why no check can show a record.
# 0.1.7 mended record 1, but has record 4 in the same aspect.
- {record: 1, title: The drift of a differenced series is counted twice in forecasts,
   had: 0.1.4, fixed: 0.1.8, build: wheel, case: package/drift, aspect: forecast}
- {record: 2, title: The binding cannot pass a factor of order 17,
   had: 0.1.4, fixed: 0.1.7, build: wheel, case: package/ar_of_order_17, aspect: fit}
# 0.1.7 mended record 3, but has record 23 in the same script.
- {record: 3, title: The years run together on the plot of annual residuals,
   had: 0.1.4, fixed: 0.1.16, build: wheel, case: scripts/plots, aspect: script, mark: get_xticks}
- {record: 4, title: forecast_fuf uses the seeds of a fitted model,
   had: 0.1.7, fixed: 0.1.8, build: wheel, case: box_jenkins/f, aspect: forecast}
# This record has two halves, and a row for each. The restarts of 0.1.17 mend the first.
- {record: 5, title: A search that is stuck far below the maximum passes for converged,
   had: 0.1.7, fixed: 0.1.17, build: wheel,
   case: PRICES/IPC/Trimestral/Sample_1.2003_4.2019/Mod/Coint/R.4, aspect: fit}
# 0.1.17 ends in the same basin on Windows, but no longer calls that converged.
- {record: 5, title: On Windows a wrong optimum passes for converged,
   had: 0.1.7, fixed: 0.1.17, build: wheel-windows, case: platform/other_basin_on_windows, aspect: fit}
- {record: 6, title: A compensated impulse is read as a plain one,
   had: 0.1.8, fixed: 0.1.9, build: wheel, case: features/compimp, aspect: read}
- {record: 7, title: The C program leaves easter and trend out of its .pre,
   unseen: It is in the stand-alone C program; no release of the package holds that writer.}
- {record: 8, title: The C program crashes as it plots a degenerate fit,
   unseen: It is in the stand-alone C program; record 9 is the half that the package shares.}
- {record: 9, title: An error in GSL aborts the interpreter,
   had: 0.1.8, fixed: 0.1.9, build: wheel, case: refused/nan, aspect: fit}
- {record: 10, title: A file in Latin-1 cannot be read,
   had: 0.1.9, fixed: 0.1.10, build: wheel, case: ordinary/latin1, aspect: read}
- {record: 11, title: A file without the section of bands cannot be read,
   had: 0.1.9, fixed: 0.1.10, build: wheel, case: ordinary/no_bands, aspect: read}
- {record: 12, title: A stop on the AR boundary of Series A is called converged,
   had: 0.1.9, fixed: 0.1.10, build: wheel, case: box_jenkins/a1, aspect: fit}
- {record: 13, title: A model without ARMA factors kills the interpreter,
   had: 0.1.11, fixed: 0.1.14, build: wheel, case: features/no_arma, aspect: fit}
- {record: 14, title: 'Forecasts ignore compimp, easter and trend',
   had: 0.1.11, fixed: 0.1.14, build: wheel, case: features/trend, aspect: forecast}
- {record: 15, title: Standard errors depend on the path of the search,
   had: 0.1.16, fixed: 0.1.17, build: wheel, case: features/compimp, aspect: fit}
- {record: 16, title: The package calls itself by an older version,
   had: 0.1.14, fixed: 0.1.16, build: wheel, aspect: package}
- {record: 17, title: A missing column is read as zeros,
   had: 0.1.14, fixed: 0.1.16, build: wheel, case: refused/missing_column, aspect: read}
- {record: 18, title: An undated series is read as an annual one,
   had: 0.1.14, fixed: 0.1.16, build: wheel, case: features/undated, aspect: read}
- {record: 19, title: A fixed-frequency coefficient of minus zero is refused,
   had: 0.1.14, fixed: 0.1.16, build: wheel, case: package/fixed_ar_seed_of_zero, aspect: read}
- {record: 20, title: Two coefficients of δ(B) run together in the .pre,
   had: 0.1.14, fixed: 0.1.16, build: wheel, case: features/transfer_function, aspect: rewrite}
- {record: 21, title: The .pre rounds values that are fixed,
   had: 0.1.14, fixed: 0.1.16, build: wheel, case: features/tiny_coefficient, aspect: rewrite}
- {record: 22, title: The numeric name of an annual series is taken for its year,
   had: 0.1.14, fixed: 0.1.16, build: wheel, case: ordinary/annual_numeric_name, aspect: read}
- {record: 23, title: The plot of residuals has wrong dates and degrees of freedom,
   had: 0.1.14, fixed: 0.1.16, build: wheel, case: scripts/plots, aspect: script, mark: Q(8)}
- {record: 24, title: The Python engine takes over without a word,
   had: 0.1.16, fixed: 0.1.17, build: python, aspect: package}
- {record: 25, title: The line search never ends on a NaN,
   unseen: No file was found that takes the line search to a NaN; the record calls the optimiser
     directly.}
- {record: 26, title: Jarque–Bera divides n by 6 in whole numbers,
   had: 0.1.16, fixed: 0.1.17, build: wheel, case: box_jenkins/e1, aspect: report}
