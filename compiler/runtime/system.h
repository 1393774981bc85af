// Linux system calls.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Weak, so that a program may have a function of the same name. For the same reason the runtime
// itself calls only static functions.
#define EXPORT __attribute__((weak))

enum { SYS_WRITE = 64, SYS_EXIT = 93, SYS_MUNMAP = 215, SYS_MMAP = 222 };

// The status that a shell shows for SIGABRT.
enum { EXIT_ABORTED = 134 };

static long system_call(long number, long a, long b, long c, long d, long e) {
  register long r0 __asm__("r0") = a, r1 __asm__("r1") = b, r2 __asm__("r2") = c;
  register long r3 __asm__("r3") = d, r4 __asm__("r4") = e, r5 __asm__("r5") = 0;
  register long r6 __asm__("r6") = number;
  __asm__ volatile("trap0(#1)" : "+r"(r0) : "r"(r1), "r"(r2), "r"(r3), "r"(r4), "r"(r5), "r"(r6) : "memory");
  return r0;
}

static _Noreturn void quit(int status) {
  system_call(SYS_EXIT, status, 0, 0, 0, 0);
  __builtin_unreachable();
}

static void write_to_stdout(const char *text, size_t size) {
  while (size) {
    long written = system_call(SYS_WRITE, 1, (long)text, size, 0, 0);
    if (written <= 0) {
      static const char message[] = "error: the program cannot write to standard output\n";
      system_call(SYS_WRITE, 2, (long)message, sizeof message - 1, 0, 0);
      quit(1);
    }
    text += written;
    size -= written;
  }
}

// Fresh zeroed pages, or null.
static char *map_pages(size_t size) {
  enum { READ_WRITE = 3, PRIVATE_ANONYMOUS = 0x22, MAX_ERRNO = 4095 };
  uintptr_t address = system_call(SYS_MMAP, 0, size, READ_WRITE, PRIVATE_ANONYMOUS, -1);
  return address >= (uintptr_t)-MAX_ERRNO ? NULL : (char *)address;
}

static void unmap_pages(char *address, size_t size) { system_call(SYS_MUNMAP, (long)address, size, 0, 0, 0); }
