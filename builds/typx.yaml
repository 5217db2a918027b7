format: 1
description: sse2 with each parameter's typical size in place of the +1 in both stopping tests
target: x86_64
flags: [-O2]
proves: {word_bits: 64, macheps: 2.220446049250313e-16}
# The typical size is that of the seed, or 1 for a seed of 0.
edits:
  - file: internal/qnewtopt.c
    find: "extern FILE *outputv;"
    replace: "static real typx[1024]; extern FILE *outputv;"
  - file: internal/qnewtopt.c
    find: "maxcmax = 5;"
    replace: "maxcmax = 5; for (i = 1; i <= n; i++) typx[i] = xk[i] ? fabs(xk[i]) : 1.0;"
  - {file: internal/qnewtopt.c, find: "(fabs( x[1] ) + 1.0)", replace: "(fabs(x[1]) + typx[1])"}
  - {file: internal/qnewtopt.c, find: "(fabs( x[i] ) + 1.0)", replace: "(fabs(x[i]) + typx[i])"}
  - {file: internal/qnewtopt.c, find: "( fabs( x[i] ) + 1.0 )", replace: "(fabs(x[i]) + typx[i])"}
  - {file: internal/qnewtopt.c, find: "* (fabs( xkp1[1] ) + 1.0)", replace: "* (fabs(xkp1[1]) + typx[1])"}
  - {file: internal/qnewtopt.c, find: "* (fabs( xkp1[i] ) + 1.0)", replace: "* (fabs(xkp1[i]) + typx[i])"}
  - {file: internal/qnewtopt.c, find: "/ (fabs( xkp1[1] ) + 1.0)", replace: "/ (fabs(xkp1[1]) + typx[1])"}
  - {file: internal/qnewtopt.c, find: "/ (fabs( xkp1[i] ) + 1.0)", replace: "/ (fabs(xkp1[i]) + typx[i])"}
