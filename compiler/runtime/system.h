// Linux system calls, which have the same numbers on Hexagon and on AArch64.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Weak, so that a program may have a function of the same name. For the same reason the runtime
// itself calls only static functions.
#define EXPORT __attribute__((weak))

#if !__STDC_HOSTED__
enum { SYS_READ = 63, SYS_WRITE = 64, SYS_EXIT = 93, SYS_MUNMAP = 215, SYS_MMAP = 222 };

// The status that a shell shows for SIGABRT.
enum { EXIT_ABORTED = 134 };

static long system_call(long number, long a, long b, long c, long d, long e) {
#ifdef __hexagon__
  register long r0 __asm__("r0") = a, r1 __asm__("r1") = b, r2 __asm__("r2") = c;
  register long r3 __asm__("r3") = d, r4 __asm__("r4") = e, r5 __asm__("r5") = 0;
  register long r6 __asm__("r6") = number;
  __asm__ volatile("trap0(#1)" : "+r"(r0) : "r"(r1), "r"(r2), "r"(r3), "r"(r4), "r"(r5), "r"(r6) : "memory");
  return r0;
#else
  register long x0 __asm__("x0") = a, x1 __asm__("x1") = b, x2 __asm__("x2") = c;
  register long x3 __asm__("x3") = d, x4 __asm__("x4") = e, x5 __asm__("x5") = 0;
  register long x8 __asm__("x8") = number;
  __asm__ volatile("svc #0" : "+r"(x0) : "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5), "r"(x8) : "memory");
  return x0;
#endif
}

static _Noreturn void quit(int status) {
  system_call(SYS_EXIT, status, 0, 0, 0, 0);
  __builtin_unreachable();
}

// Whether all the bytes could be written, or read.
static bool transfer_all(bool writing, int file, char *data, size_t size) {
  for (long done; size; data += done, size -= done)
    if ((done = system_call(writing ? SYS_WRITE : SYS_READ, file, (long)data, size, 0, 0)) <= 0) return false;
  return true;
}

static _Noreturn void fail(const char *message) {
  for (; *message; message++) transfer_all(true, 2, (char *)message, 1);
  quit(1);
}

static _Noreturn void fail_to_write(void) { fail("error: the program cannot write to standard output\n"); }

// Fresh zeroed pages, or null.
static char *map_pages(size_t size) {
  enum { READ_WRITE = 3, PRIVATE_ANONYMOUS = 0x22, MAX_ERRNO = 4095 };
  uintptr_t address = system_call(SYS_MMAP, 0, size, READ_WRITE, PRIVATE_ANONYMOUS, -1);
  return address >= (uintptr_t)-MAX_ERRNO ? NULL : (char *)address;
}

static void unmap_pages(char *address, size_t size) { system_call(SYS_MUNMAP, (long)address, size, 0, 0, 0); }
#endif
