// Registers the Rust routines, and lets Rust call R without R jumping over Rust's frames.

#include <setjmp.h>

#include <R.h>
#include <R_ext/Rdynload.h>
#include <Rinternals.h>

void R_init_RLCS_extendr(DllInfo *dll);
void register_extendr_panic_hook(void);

// Holds a jump (an error or an interrupt) until Rust has joined its threads and returned.
static SEXP held_jump;

static SEXP evaluate(void *call) {
  if ((SEXP)call == R_NilValue) R_CheckUserInterrupt();
  return Rf_eval((SEXP)call, R_BaseEnv);
}

static void escape(void *way_out, Rboolean jumping) {
  if (jumping) longjmp(*(jmp_buf *)way_out, 1);
}

// Evaluates `call`; R's NULL checks for an interrupt. Returns a null pointer if R jumped.
SEXP rlcs_guarded_eval(SEXP call) {
  jmp_buf way_out;
  if (setjmp(way_out)) return NULL;
  return R_UnwindProtect(evaluate, call, escape, &way_out, held_jump);
}

static SEXP resume_jump(SEXP args) {
  R_ContinueUnwind(held_jump);
  return args;
}

// extendr owns the .Call table, so this routine is registered as .External.
static const R_ExternalMethodDef externals[] = {
    {"resume_jump", (DL_FUNC)&resume_jump, 0}, {NULL, NULL, 0}};

void R_init_RLCS(DllInfo *dll) {
  register_extendr_panic_hook();
  R_registerRoutines(dll, NULL, NULL, NULL, externals);
  R_init_RLCS_extendr(dll);
  held_jump = R_MakeUnwindCont();
  R_PreserveObject(held_jump);
}
