// A declared length bounds a subscript from data only if the array cannot be longer.
// RUN: env POLYHEX_TAKE_ALL=1 polyhex compile %s --target x86-64-v2 --emit mlir | FileCheck %s --implicit-check-not='left to clang'
#define READ(array) for (int i = 0; i < 999; i++) out[i] = array[at[i]]

struct __attribute__((aligned(64))) two { int first[4], last[4]; };
union either { int t[4]; char bytes[16]; };
extern int variable[4];

void row(int *restrict out, int *at, int (*p)[4]) { READ(p[0]); }
void first(int *restrict out, int *at, struct two *p) { READ(p->first); }
void declared(int *restrict out, int *at) { READ(variable); }
// CHECK: lengths.c:[[@LINE+1]]:{{.*}} left to clang: {{.*}} unknown size
void last(int *restrict out, int *at, struct two *p) { READ(p->last); }
// CHECK: lengths.c:[[@LINE+1]]:{{.*}} left to clang: {{.*}} unknown size
void member(int *restrict out, int *at, union either *p) { READ(p->t); }
