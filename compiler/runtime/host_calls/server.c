// Runs an emulator, and makes the calls that its program requests as protocol.h says.
// It ends as the emulator does.
//
//   server LIBRARY... -- EMULATOR ARGUMENT...
#include "protocol.h"

#include <dlfcn.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static char **libraries;
static FILE *requests;

static _Noreturn void fail(const char *problem, const char *subject) {
  fprintf(stderr, "error: %s %s\n", problem, subject);
  _Exit(1);
}

// A library is loaded only when those before it lack a function.
static void *find(const char *name) {
  void *function;
  while (!(function = dlsym(RTLD_DEFAULT, name))) {
    if (!*libraries) fail("the host's libraries lack", name);
    dlopen(*libraries++, RTLD_LAZY | RTLD_GLOBAL);
  }
  return function;
}

static void receive(void *data, size_t size) {
  if (size && !fread(data, size, 1, requests)) fail("the program passed a memref that is", "outside its memory");
}

static void *allocate(size_t count, size_t size) {
  void *zeros = calloc(count, size);
  if (!zeros) fail("the host has no room for", "a copy of a memref");
  return zeros;
}

typedef struct {
  char *allocated, *aligned;
  int64_t offset_sizes_strides[];
} MemRef;

typedef struct {
  int64_t rank;
  MemRef *memref;
} UnrankedMemRef;

// A copy with the same offset and strides, which the utilities print and compare.
static MemRef *receive_memref(int64_t rank) {
  Span span;
  receive(&span, sizeof span);
  MemRef *copy = allocate(1, sizeof(MemRef) + (1 + 2 * rank) * sizeof(int64_t));
  receive(copy->offset_sizes_strides, (1 + 2 * rank) * sizeof(int64_t));
  char *elements = copy->allocated = allocate(span.count, span.host_element_bytes);
  copy->aligned = (char *)((intptr_t)elements - span.first * span.host_element_bytes);
  if (span.is_empty) return copy;
  if (span.element_bytes == span.host_element_bytes) {
    receive(elements, span.count * span.element_bytes);
    return copy;
  }
  for (int64_t i = 0; i < span.count; i++) {
    int32_t index;
    receive(&index, sizeof index);
    ((int64_t *)elements)[i] = index;
  }
  return copy;
}

// Both x86-64 and AArch64 pass integers and floats in two separate runs of registers, and a float in
// the low bits of a double's register. So this one list of parameters serves every function.
#define CALL(Result, function, i, f) \
  ((Result(*)(uint64_t, uint64_t, uint64_t, double, double, double))function)(i[0], i[1], i[2], f[0], f[1], f[2])

static Reply serve(const Request *request) {
  Reply reply = {0};
  uint64_t integers[MAX_ARGUMENTS] = {0}, *integer = integers;
  double floats[MAX_ARGUMENTS] = {0}, *real = floats;
  UnrankedMemRef memrefs[MAX_ARGUMENTS] = {0};
  for (int i = 0; i < MAX_ARGUMENTS; i++) {
    uint64_t kind = request->arguments[i].kind, value = request->arguments[i].value;
    if (kind == RANKED || kind == UNRANKED) memrefs[i] = (UnrankedMemRef){value, receive_memref(value)};
    switch (kind) {
    case INTEGER: *integer++ = value; break;
    case FLOAT: memcpy(real++, &value, sizeof value); break;
    case CELL: *integer++ = (uintptr_t)&reply.cells[i]; break;
    case RANKED: *integer++ = (uintptr_t)memrefs[i].memref; break;
    case UNRANKED: *integer++ = (uintptr_t)&memrefs[i]; break;
    }
  }
  void *function = find(request->name);
  reply.result = request->result_kind == FLOAT ? __builtin_bit_cast(uint64_t, CALL(double, function, integers, floats))
                                               : CALL(uint64_t, function, integers, floats);
  for (int i = 0; i < MAX_ARGUMENTS; i++)
    if (memrefs[i].memref) free(memrefs[i].memref->allocated), free(memrefs[i].memref);
  // The program prints nothing until it has the reply, so this keeps the order of the output.
  if (fflush(stdout) || ferror(stdout)) fail("the program cannot write to", "standard output");
  return reply;
}

// Returns our end of the channel.
static int start(char **command) {
  int ends[2];
  pid_t child = socketpair(AF_UNIX, SOCK_STREAM, 0, ends) ? -1 : fork();
  if (child < 0) fail("cannot start", *command);
  close(ends[child ? 1 : 0]);
  if (child) return ends[0];
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  dup2(ends[1], CHANNEL);
  execv(*command, command);
  fail("cannot start", *command);
}

int main(int count, char **words) {
  char **command = libraries = words + 1;
  while (strcmp(*command, "--")) command++;
  *command++ = NULL;
  int channel = start(command), status;
  requests = fdopen(channel, "r");
  for (Request request; fread(&request, sizeof request, 1, requests);) {
    Reply reply = serve(&request);
    send(channel, &reply, sizeof reply, MSG_NOSIGNAL);
  }
  if (wait(&status) < 0) fail("cannot wait for", *command);
  if (WIFEXITED(status)) return WEXITSTATUS(status);
  signal(WTERMSIG(status), SIG_DFL);
  raise(WTERMSIG(status));
  return 1;
}
