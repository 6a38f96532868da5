// The twin of tests/examples/time_library.rs: the same arguments, input, allocations and output.
#define _POSIX_C_SOURCE 200809L
#include <time.h>

#include "../tests/check.h"

static linquant_sandbox *sandbox;
static const char *config;
static field f = {.type.dtype = LINQUANT_FLOAT32, .size = sizeof(float)};

static char *encode(void) {
  size_t capacity;
  OK(linquant_max_encoded_size(sandbox, config, &f.type, &capacity));
  char *stream = malloc(capacity);
  OK(linquant_encode(sandbox, config, &f.type, f.values, f.size, NULL, stream, capacity,
                     &f.stream_size));
  return stream;
}

static char *decode(void) {
  char *data = malloc(f.size);
  OK(linquant_decode(sandbox, NULL, &f.type, f.stream, f.stream_size, data, f.size, NULL));
  return data;
}

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static double best_seconds(char *(*call)(void)) {
  double best = INFINITY;
  for (const double begun = now(); now() - begun < 0.06;) {
    const double start = now();
    free(call());
    best = fmin(best, now() - start);
  }
  return best;
}

int main(int argc, char **argv) {
  CHECK(argc >= 2 && argc - 2 <= LINQUANT_MAX_AXES);
  config = argv[1];
  for (f.type.ndim = 0; f.type.ndim < argc - 2; f.type.ndim++)
    f.size *= f.type.shape[f.type.ndim] = strtoull(argv[f.type.ndim + 2], NULL, 10);
  f.values = malloc(f.size);
  CHECK(f.values && fread(f.values, 1, f.size, stdin) == f.size);

  OK(linquant_sandbox_new(&(linquant_limits){.threads = 1}, &sandbox));
  f.stream = encode();
  free(decode());
  const double encoding = best_seconds(encode), decoding = best_seconds(decode);
  printf("%g %g\n", encoding, decoding);
}
