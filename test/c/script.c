// A pragma gives a nest its schedule, in the names of its counters.
// RUN: polyhex explain %s | FileCheck %s
// RUN: polyhex check %s --rounds 1
// RUN: polyhex cc -O2 -Wall -Werror -c %s -o %t.o
// RUN: not polyhex compile %s -DBACKWARD -o %t.o 2>&1 | FileCheck %s --check-prefix=BACKWARD
// RUN: not polyhex compile %s -DCALL -o %t.o 2>&1 | FileCheck %s --check-prefix=CALL
// RUN: not polyhex cc -O2 -c %s -DMALFORMED -o %t.o 2>&1 | FileCheck %s --check-prefix=MALFORMED

// It is found under another name for its file, and refused where lines have other numbers.
// RUN: for flags in -ffile-prefix-map=%S=/absent '-g -ffile-prefix-map=%S=/absent' '-g -ffile-prefix-map=%S=.'; do \
// RUN:   not polyhex cc -O2 $flags -c %s -DCALL -o %t.o 2>&1 | FileCheck %s --check-prefix=CALL || exit 1; done
// RUN: (echo '#line 500'; cat %s) > %t.c && not polyhex cc -O2 -c %t.c -o %t.o 2>&1 | FileCheck %s --check-prefix=RENUMBERED
// RENUMBERED: error: a script cannot come after `#line`

// What the scheduler prints gives the same object when it is pasted in.
// RUN: rm -rf %t && mkdir %t && cp %S/Inputs/product.c %t/product.c
// RUN: polyhex compile %t/product.c --target x86-64-v3 -o %t/chosen.o
// RUN: polyhex explain %t/product.c --target x86-64-v3 --script > %t/pragma
// RUN: FileCheck %s --check-prefix=PRINTED < %t/pragma
// RUN: sed -i '/^void product/r %t/pragma' %t/product.c
// RUN: polyhex compile %t/product.c --target x86-64-v3 -o %t/pasted.o
// RUN: cmp %t/chosen.o %t/pasted.o
// PRINTED: #pragma polyhex script(
// PRINTED: column

void transpose(float out[64][64], const float in[64][64]) {
  // CHECK: script.c:[[@LINE+4]]:3: for (int row
  // CHECK: done {{.*}}til{{.*}} 8
#pragma polyhex script("tile row=8 column=16" \
                       "interchange column.tile row.tile")
  for (int row = 0; row < 64; row++)
    for (int column = 0; column < 64; column++) out[row][column] = in[column][row];
}

void other(int *a) {
#if defined BACKWARD
  // BACKWARD: script.c:{{[0-9]+}}:{{[0-9]+}}: error: {{.*}}dependence
#pragma polyhex script("reverse i")
  for (int i = 1; i < 64; i++) a[i] += a[i - 1];
#elif defined CALL
  // CALL: script.c:[[@LINE+2]]:3: error: this loop cannot have a script: line [[@LINE+2]] calls other
#pragma polyhex script("unroll i")
  for (int i = 0; i < 4; i++) __attribute__((noinline)) other(a + i);
#elif defined MALFORMED
  // MALFORMED: script.c:[[@LINE+2]]:3: error: {{.*}}must be `#pragma polyhex script("...")`
#pragma polyhex unroll
  for (int i = 0; i < 4; i++) a[i] = 0;
#endif
}
