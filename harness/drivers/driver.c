/* The harness's driver for the fue engine.  SPDX-License-Identifier: GPL-2.0-or-later
 *
 *     driver REQUESTS JOBS SECONDS
 *
 * REQUESTS holds doubles, laid out by harness/subjects/protocol.py, and is deleted. Each runs in a
 * process of its own, so a crash, a hang or exit() costs that request alone. Each answer is one
 * line of JSON on stdout, in the order in which they finish.
 */
#define _GNU_SOURCE
#include <errno.h>
#include <fenv.h>
#include <math.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include <gnu/libc-version.h>
#include <gsl/gsl_version.h>

#include "fue_api.h"
#include "engine_features.h" /* generated from fue_api.h: which fields this engine has */

extern double macheps;
extern FILE *outputv;
double cmacheps(void);

enum { FIT, PROBE, WORKLOAD, IN_TURN };
enum { LOG_BYTES = 1 << 20, LOG_TAIL = 240 };
#define MEMORY_BYTES (2048UL << 20)

#ifdef __SANITIZE_ADDRESS__
enum { LAST_WORDS = 1 << 14 }; /* a whole report */
size_t __sanitizer_get_current_allocated_bytes(void);
size_t __asan_get_alloc_stack(void *block, void **frames, size_t most, int *thread);
void __sanitizer_symbolize_pc(void *frame, const char *format, char *text, size_t size);

/* The engine leaks a little in every fit, so blocks are counted instead. Uninitialised memory
   should not be zeros. */
const char *__asan_default_options(void)
{
    return "detect_leaks=0:print_legend=0:allocator_may_return_null=1:max_malloc_fill_size=1048576";
}

const char *__ubsan_default_options(void) { return "print_stacktrace=1"; }

/* The sanitizer cannot run under a limit on its address space. */
static void limit_memory(void) {}

/* The blocks that were allocated since the fit began, and are not yet free. */
enum { MOST_LISTED = 1 << 12 };
static const volatile void *listed[MOST_LISTED];
static int listed_count;
static long blocks; /* also counts those that the list has no room for */

void __sanitizer_free_hook(const volatile void *block)
{
    blocks--;
    for (int i = listed_count - 1; i >= 0; i--) {
        if (listed[i] != block) continue;
        listed[i] = listed[--listed_count];
        return;
    }
}

void __sanitizer_malloc_hook(const volatile void *block, size_t size)
{
    static size_t unchecked;
    blocks++;
    if (listed_count < MOST_LISTED) listed[listed_count++] = block;
    if ((unchecked += size) < MEMORY_BYTES / 16) return;
    unchecked = 0;
    if (__sanitizer_get_current_allocated_bytes() > MEMORY_BYTES) _exit(71);
}
#else
enum { LAST_WORDS = 300 };

static void limit_memory(void)
{
    struct rlimit memory = {MEMORY_BYTES, MEMORY_BYTES};
    setrlimit(RLIMIT_AS, &memory);
}
#endif

/* ---- JSON ---- */

static FILE *out;

static void put_value(double value)
{
    uint64_t bits; /* isfinite() is compiled away by -ffast-math */
    memcpy(&bits, &value, sizeof bits);
    if ((bits >> 52 & 0x7ff) != 0x7ff) fprintf(out, "%.17g", value);
    else fputs(bits << 12 ? "\"nan\"" : bits >> 63 ? "\"-inf\"" : "\"inf\"", out);
}

static void put_number(const char *key, double value)
{
    fprintf(out, ",\"%s\":", key);
    put_value(value);
}

static void put_array(const char *key, const double *values, int count)
{
    fprintf(out, ",\"%s\":[", key);
    for (int i = 0; values && i < count; i++) {
        if (i) fputc(',', out);
        put_value(values[i]);
    }
    fputc(']', out);
}

static void put_text(const char *key, const char *text, size_t length)
{
    fprintf(out, ",\"%s\":\"", key);
    for (size_t i = 0; i < length; i++) {
        unsigned char c = text[i];
        if (c < ' ' || c > '~' || c == '"' || c == '\\') fprintf(out, "\\u%04x", c);
        else fputc(c, out);
    }
    fputc('"', out);
}

static void put_string(const char *key, const char *text) { put_text(key, text, strlen(text)); }

#ifdef __SANITIZE_ADDRESS__
/* A line for each block that is left: FILE:LINE of the calls that allocated it, innermost first. */
static void put_leaks(void)
{
    enum { FRAMES = 4, FRAME_BYTES = 128 };
    static char text[MOST_LISTED * FRAMES * FRAME_BYTES];
    char *end = text;
    put_number("leaked", blocks);
    for (int i = 0, count = listed_count; i < count; i++) {
        void *frames[FRAMES];
        int thread;
        size_t depth = __asan_get_alloc_stack((void *)listed[i], frames, FRAMES, &thread);
        for (size_t k = 1; k < depth; k++) { /* the first is malloc itself */
            __sanitizer_symbolize_pc(frames[k], "%s:%l ", end, FRAME_BYTES);
            end += strlen(end);
        }
        *end++ = '\n';
    }
    put_text("leak_stacks", text, end - text);
}
#endif

static void finish(void)
{
    fputs("}\n", out);
    fflush(out);
    exit(0); /* not _exit: a coverage build writes its counts now */
}

static int in_turn;

static void unsupported(const char *feature)
{
    if (in_turn) _exit(1); /* the harness leaves such a fit out of its sequence */
    put_string("unsupported", feature);
    finish();
}

/* ---- One request ---- */

static double *cursor;
static FueModelSpec spec;
static char engine_log[LOG_BYTES];

static double next(void) { return *cursor++; }

static int next_count(int capacity, const char *feature)
{
    int count = (int)next();
    if (count > capacity) unsupported(feature);
    return count;
}

static double *next_series(void)
{
    cursor += spec.nobs;
    return cursor - spec.nobs;
}

static int read_polynomial(double *values, int *free_flags)
{
    int count = next_count(FUE_MAX_POLYORD, "a polynomial of this order");
    for (int i = 0; i < count; i++) {
        values[i] = next();
        free_flags[i] = (int)next();
    }
    return count;
}

static int read_factors(FueFactor *factors)
{
    int count = next_count(FUE_MAX_FACTORS, "this many factors");
    for (int i = 0; i < count; i++)
        factors[i].order = read_polynomial(factors[i].coefs, factors[i].coef_free);
    return count;
}

static int read_fixed_factors(double *frequencies, double *values, int *free_flags)
{
    int count = next_count(FUE_MAX_FACTORS, "this many factors");
    for (int i = 0; i < count; i++) {
        frequencies[i] = next();
        read_polynomial(&values[i], &free_flags[i]);
    }
    return count;
}

/* Engines before 0.1.9 fit a wrong model in silence when given a code that they lack. */
#ifndef FUE_ITV_COMPIMP
#define FUE_ITV_COMPIMP -1
#endif
#ifndef FUE_ITV_EASTER
#define FUE_ITV_EASTER -1
#endif
#ifndef FUE_ITV_TREND
#define FUE_ITV_TREND -1
#endif

static void read_input(FueIntervention *input)
{
    static const struct { int code; const char *name; } kinds[] = {
        {FUE_ITV_PULSE, "impulse"}, {FUE_ITV_COMPIMP, "compimp"}, {FUE_ITV_STEP, "step"},
        {FUE_ITV_RAMP, "ramp"},     {FUE_ITV_COS, "cos"},         {FUE_ITV_SIN, "sin"},
        {FUE_ITV_ALTER, "alter"},   {FUE_ITV_EASTER, "easter"},   {FUE_ITV_TREND, "trend"},
        {FUE_ITV_CUSTOM, "regressor"}};
    int kind = (int)next();
    if (kinds[kind].code < 0) unsupported(kinds[kind].name);
    input->type = kinds[kind].code;
    input->obs_index = (int)next();
    input->harmonic = next();
    input->nomega = read_polynomial(input->omega, input->omega_free) - 1;
    input->ndelta = read_polynomial(input->delta, input->delta_free);
    input->indicator_data = input->type == FUE_ITV_CUSTOM ? next_series() : NULL;
}

static void read_model(void)
{
    spec.nobs = (int)next();
    spec.data = next_series();
    spec.sper = (int)next();
    spec.numbering = (int)next();
    spec.begtime = (int)next();
    spec.begyear = (int)next();
    spec.boxlam = next();
    spec.refactor = next();
    spec.nrdiff = (int)next();
    spec.nadiff = (int)next();
    spec.mu0 = next();
    spec.estimate_mu = (int)next();
    for (int left = (int)next(); left > 0; left--) {
        size_t frequency = (size_t)next();
        if (frequency >= sizeof spec.ifadf / sizeof *spec.ifadf)
            unsupported("factors of the yearly difference at this frequency");
        spec.ifadf[frequency] = 1;
    }
    spec.ninterventions = next_count(FUE_MAX_DETVARS, "this many inputs");
    for (int i = 0; i < spec.ninterventions; i++) read_input(&spec.interventions[i]);
    spec.nar1 = read_factors(spec.ar1);
    spec.nar2 = read_factors(spec.ar2);
    spec.nma1 = read_factors(spec.ma1);
    spec.nma2 = read_factors(spec.ma2);
    spec.nar1f = read_fixed_factors(spec.ar1f_freq, spec.ar1f_coef, spec.ar1f_free);
    spec.nma1f = read_fixed_factors(spec.ma1f_freq, spec.ma1f_coef, spec.ma1f_free);
}

/* The driver overrides some defaults, so a change to them would otherwise go unseen. */
static void report_defaults(void)
{
    memset(&spec, 0x11, sizeof spec); /* a field that fue_defaults forgets must show */
    fue_defaults(&spec);
    fputs("\"defaults\":{\"macheps\":", out);
    put_value(macheps);
#define REPORT(field) if (spec.field != 0) put_number(#field, (double)spec.field);
    SPEC_SCALARS(REPORT)
    fputc('}', out);
}

#define OVERRIDE(field) do { double value = next(); if (value >= 0) field = value; } while (0)

static void read_settings(void)
{
    if (next()) { /* as the original programs do, and the library does not */
        macheps = cmacheps();
        spec.grtol = pow(macheps, 1.1 / 3.0);
        spec.sptol = pow(macheps, 2.0 / 3.0);
    }
    OVERRIDE(macheps);
    OVERRIDE(spec.grtol);
    OVERRIDE(spec.sptol);
    OVERRIDE(spec.maxits);
    OVERRIDE(spec.eml);
    OVERRIDE(spec.chkma);
#ifdef SPEC_HAS_hessian_bfgs
    OVERRIDE(spec.hessian_bfgs);
#else
    if (next() == 0) unsupported("a finite-difference Hessian");
#endif
    put_number("macheps", macheps);
    put_number("gradtol", spec.grtol);
    put_number("steptol", spec.sptol);
}

static void put_result(const FueResult *result, int tracing)
{
    size_t length = strlen(engine_log);
    size_t skipped = tracing || length < LOG_TAIL ? 0 : length - LOG_TAIL;
    put_text("log", engine_log + skipped, length - skipped);
    fputs(",\"values\":{\"\":0", out); /* each entry brings its own comma */
#define SCALAR(field) put_number(#field, (double)result->field);
    RESULT_SCALARS(SCALAR)
#if defined RESULT_HAS_npar && defined RESULT_HAS_params
    put_array("params", result->params, result->npar);
#endif
#if defined RESULT_HAS_npar && defined RESULT_HAS_std_errors
    put_array("std_errors", result->std_errors, result->npar);
#endif
#if defined RESULT_HAS_npar && defined RESULT_HAS_cov_matrix
    put_array("cov_matrix", result->cov_matrix, result->npar * result->npar);
#endif
#if defined RESULT_HAS_nresiduals && defined RESULT_HAS_residuals
    put_array("residuals", result->residuals, result->nresiduals);
#endif
    fputc('}', out);
}

static void fit(int rounding, int tracing)
{
    static const int modes[] = {FE_TONEAREST, FE_DOWNWARD, FE_UPWARD, FE_TOWARDZERO};
    read_model();
    engine_log[0] = 0;
#ifdef __SANITIZE_ADDRESS__
    blocks = listed_count = 0;
#endif
    FILE *log_file = outputv = fmemopen(engine_log, sizeof engine_log - 1, "w");
    fesetround(modes[rounding]);
    FueResult *result = fue_estimate(&spec);
    fesetround(FE_TONEAREST);
    fclose(log_file);
    outputv = NULL;
    if (!result) {
        fputs("fue_estimate returned NULL", stderr);
        exit(1);
    }
    put_string("fields", RESULT_FIELDS);
#ifdef RESULT_HAS_ifault
    if (result->ifault) { /* the other fields are uninitialised */
        put_number("ifault", result->ifault);
        put_string("refusal", fue_strerror(result->ifault));
    } else
#endif
        put_result(result, tracing);
    fue_result_free(result);
#ifdef __SANITIZE_ADDRESS__
    if (!in_turn) put_leaks(); /* a sound cache leaves a block in its first fit alone */
#endif
}

static void probe(void)
{
    /* (1 + e)(1 - e) - 1 is -e*e only if the product is not rounded first; e*e is below even
       the precision of the x87. */
    volatile double above = 1 + 0x1p-40, below = 1 - 0x1p-40, one = 1;
    char cpuinfo[2048];
    FILE *file = fopen("/proc/cpuinfo", "r");
    put_text("cpuinfo", cpuinfo, file ? fread(cpuinfo, 1, sizeof cpuinfo, file) : 0);
    put_number("word_bits", 8 * sizeof(void *));
    put_number("measured_macheps", cmacheps());
    fprintf(out, ",\"fused\":%s", above * below - one != 0 ? "true" : "false");
#ifdef __clang__
    put_string("compiler", "clang " __clang_version__);
#else
    put_string("compiler", "gcc " __VERSION__);
#endif
    put_string("gsl", gsl_version);
    put_string("libc", gnu_get_libc_version());
}

/* A yardstick for CPU time that no change to the engine can move. */
static void workload(void)
{
    volatile double state = 0.5;
    for (int i = 0; i < 2000000; i++) state = 0.9 * state + 1.0 / (2.0 + state);
}

static void answer(double *request, const struct itimerval *limit)
{
    cursor = request;
    int task = (int)next();
    setitimer(ITIMER_REAL, limit, NULL);
    fputc('{', out);
    int rounding = (int)next(), tracing = (int)next();
    if (task == WORKLOAD) { /* it runs nothing of the engine */
        workload();
        return;
    }
    report_defaults();
    read_settings();
    if (task == FIT) fit(rounding, tracing);
    if (task == PROBE) probe();
}

/* As users fit them: one after another, in one process. Each answer is sent as a line once it is
   whole, so that a death leaves the earlier ones. */
static void answer_in_turn(double *queue, size_t length, const struct itimerval *limit)
{
    double own_macheps = macheps, *nested = queue + 2;
    /* All data lie at one address, as when a user changes them in place. */
    double *request = malloc(length * sizeof(double));
    if (!request) _exit(70);
    in_turn = 1;
    for (int left = (int)queue[1]; left > 0; left--) {
        size_t count = (size_t)*nested++;
        memcpy(request, nested, count * sizeof(double));
        nested += count;
        macheps = own_macheps;
        answer(request, limit);
        fputs("}\n", out);
        fflush(out);
    }
    exit(0);
}

/* ---- Many requests ---- */

typedef struct {
    pid_t pid;
    int index, overdue, has_turns;
    double deadline;
    char *answer, words[LAST_WORDS];
    size_t answer_length, words_length;
} Worker;

static void die(const char *what)
{
    perror(what);
    _exit(70);
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + 1e-9 * time.tv_nsec;
}

static sigset_t unblocked;
static pid_t forking_process;

static void do_nothing(int signal_number) {}

static void before_fork(void) { forking_process = getpid(); }

/* A process that the engine forks dies with its parent, and cannot answer in its place. */
static void in_forked_child(void)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != forking_process) _exit(70);
    close(fileno(out));
}

static void start(Worker *worker, struct pollfd *pipes, double *request, double seconds)
{
    int answers[2], words[2];
    pid_t parent = getpid();
    if (pipe(answers) || pipe(words)) die("pipe");
    if ((worker->pid = fork()) < 0) die("fork");
    if (worker->pid == 0) {
        struct rlimit core = {0, 0};
        long micros = (long)((seconds - (long)seconds) * 1e6);
        struct itimerval limit = {{0, 0}, {(long)seconds, seconds < 1e-6 ? 1 : micros}};
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        if (getppid() != parent) _exit(70);
        limit_memory();
        setrlimit(RLIMIT_CORE, &core);
        signal(SIGALRM, SIG_DFL);
        signal(SIGCHLD, SIG_DFL);
        sigprocmask(SIG_SETMASK, &unblocked, NULL);
        dup2(words[1], STDOUT_FILENO);
        dup2(words[1], STDERR_FILENO);
        out = fdopen(answers[1], "w");
        pthread_atfork(before_fork, NULL, in_forked_child);
        if (request[0] == IN_TURN) answer_in_turn(request, (size_t)request[-1], &limit);
        answer(request, &limit);
        finish();
    }
    close(answers[1]);
    close(words[1]);
    pipes[0] = (struct pollfd){answers[0], POLLIN, 0};
    pipes[1] = (struct pollfd){words[0], POLLIN, 0};
    worker->answer_length = worker->words_length = 0;
    /* The worker's own timer normally ends it. This is for an engine that disables that timer. */
    worker->has_turns = request[0] == IN_TURN;
    double fits = worker->has_turns ? request[1] : 1;
    worker->deadline = now() + fits * seconds + 1;
    worker->overdue = 0;
}

/* Keep all of the answer, and only the end of what the engine prints. */
static void drain(Worker *worker, struct pollfd *source, int is_answer)
{
    static char chunk[1 << 20];
    ssize_t length = read(source->fd, chunk, sizeof chunk);
    if (length <= 0) {
        close(source->fd);
        source->fd = -1;
    } else if (is_answer) {
        if (!(worker->answer = realloc(worker->answer, worker->answer_length + length)))
            die("realloc");
        memcpy(worker->answer + worker->answer_length, chunk, length);
        worker->answer_length += length;
    } else {
        size_t fresh = length < LAST_WORDS ? length : LAST_WORDS, kept = LAST_WORDS - fresh;
        if (kept > worker->words_length) kept = worker->words_length;
        memmove(worker->words, worker->words + worker->words_length - kept, kept);
        memcpy(worker->words + kept, chunk + length - fresh, fresh);
        worker->words_length = kept + fresh;
    }
}

/* The pipes alone do not show that a worker has ended: a process that it started may hold them. */
static int has_ended(Worker *worker, struct pollfd *pair)
{
    siginfo_t ended = {0};
    if (now() > worker->deadline && !worker->overdue) {
        worker->overdue = 1;
        kill(worker->pid, SIGKILL);
    }
    if (waitid(P_PID, worker->pid, &ended, WEXITED | WNOHANG | WNOWAIT)) die("waitid");
    if (!ended.si_pid) return 0;
    poll(pair, 2, 0); /* one read takes all that a pipe can still hold */
    for (int i = 0; i < 2; i++) {
        if (pair[i].revents) drain(worker, &pair[i], i == 0);
        if (pair[i].fd >= 0) close(pair[i].fd);
        pair[i].fd = -1;
    }
    return 1;
}

/* The whole lines of a queue's answer, as an array. */
static void put_turns(const char *lines, size_t length)
{
    const char *line = lines, *end;
    fputs(",\"answer\":{\"turns\":[", out);
    while (length && (end = memchr(line, '\n', lines + length - line))) {
        if (line != lines) fputc(',', out);
        fwrite(line, 1, end - line, out);
        line = end + 1;
    }
    fputs("]}", out);
}

static void reap(Worker *worker)
{
    int status;
    struct rusage used;
    size_t length = worker->answer_length;
    if (wait4(worker->pid, &status, 0, &used) < 0) die("wait4");
    worker->pid = 0;
    fprintf(out, "{\"index\":%d", worker->index);
    int ending_signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    put_number("signal", worker->overdue && ending_signal == SIGKILL ? SIGALRM : ending_signal);
    put_number("exit_code", WIFEXITED(status) ? WEXITSTATUS(status) : 0);
    put_number("cpu_seconds", used.ru_utime.tv_sec + used.ru_stime.tv_sec +
                                  1e-6 * (used.ru_utime.tv_usec + used.ru_stime.tv_usec));
    put_text("last_words", worker->words, worker->words_length);
    if (worker->has_turns) {
        put_turns(worker->answer, length);
    } else if (status == 0 && length && worker->answer[length - 1] == '\n') {
        fputs(",\"answer\":", out);
        fwrite(worker->answer, 1, length - 1, out);
    }
    fputs("}\n", out);
    if (fflush(out)) die("stdout");
}

static double *load(const char *path, double **end)
{
    FILE *file = fopen(path, "rb");
    if (!file || fseek(file, 0, SEEK_END)) die(path);
    size_t count = ftell(file) / sizeof(double);
    double *requests = malloc(count * sizeof(double) + 1);
    rewind(file);
    if (!requests || fread(requests, sizeof(double), count, file) != count) die(path);
    fclose(file);
    unlink(path);
    *end = requests + count;
    return requests;
}

int main(int argc, char **argv)
{
    if (argc != 4) {
        fputs("usage: driver REQUESTS JOBS SECONDS\n", stderr);
        return 64;
    }
    double *end, *request = load(argv[1], &end), seconds = atof(argv[3]);
    int jobs = atoi(argv[2]), started = 0, running = 0;
    Worker *workers = calloc(jobs, sizeof *workers);
    struct pollfd *pipes = calloc(2 * jobs + 1, sizeof *pipes), *reader = &pipes[2 * jobs];
    for (int i = 0; i < 2 * jobs; i++) pipes[i].fd = -1;
    reader->fd = STDOUT_FILENO; /* reports an error once the harness is gone */
    static char buffer[1 << 16]; /* or an engine that prints would seem to leak one */
    setvbuf(out = stdout, buffer, _IOFBF, sizeof buffer);
#ifdef __SANITIZE_ADDRESS__
    /* The first use reads the debug data, which each worker that lists leaks would do again. */
    char place[256];
    if (request < end && request[1] == FIT)
        __sanitizer_symbolize_pc((char *)fue_estimate + 1, "%s:%l", place, sizeof place);
#endif
    /* The end of a worker interrupts ppoll. It is blocked elsewhere, so that none is missed. */
    const struct timespec tenth_of_a_second = {0, 100000000};
    sigset_t blocked;
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGCHLD);
    sigprocmask(SIG_BLOCK, &blocked, &unblocked);
    signal(SIGCHLD, do_nothing);

    while (request < end || running) {
        for (int i = 0; i < jobs && request < end; i++) {
            if (workers[i].pid) continue;
            workers[i].index = started++;
            start(&workers[i], &pipes[2 * i], request + 1, seconds);
            request += 1 + (size_t)*request;
            running++;
        }
        if (ppoll(pipes, 2 * jobs + 1, &tenth_of_a_second, &unblocked) < 0) {
            if (errno != EINTR) die("poll");
            for (int i = 0; i <= 2 * jobs; i++) pipes[i].revents = 0;
        }
        if (reader->revents) _exit(70);
        for (int i = 0; i < jobs; i++) {
            struct pollfd *pair = &pipes[2 * i];
            if (pair[0].revents) drain(&workers[i], &pair[0], 1);
            if (pair[1].revents) drain(&workers[i], &pair[1], 0);
            if (workers[i].pid && has_ended(&workers[i], pair)) {
                reap(&workers[i]);
                running--;
            }
        }
    }
    if (getpgrp() == getpid()) { /* end any program that the engine started and left running */
        signal(SIGTERM, SIG_IGN);
        kill(0, SIGTERM);
    }
    return 0;
}
