// What the C tests share: assertions, and a field with its stream.
#include <linquant.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition)                                                              \
  do {                                                                                \
    if (!(condition)) {                                                               \
      fprintf(stderr, "%s:%d: %s\nthe last error: %s\n", __FILE__, __LINE__, #condition, \
              linquant_last_error());                                                 \
      abort();                                                                        \
    }                                                                                 \
  } while (0)
#define OK(call) CHECK((call) == LINQUANT_OK)
#define FAILS(call, status, words) CHECK((call) == (status) && strstr(linquant_last_error(), words))
#define RUN(test) (test(), printf("ok %s\n", #test), fflush(stdout))

#define CONFIG "{\"abs_error\": 0.01}"

// Each buffer has exactly its size, so that AddressSanitizer sees a copy that runs over.
typedef struct {
  linquant_type type;
  float *values;
  size_t size;
  char *stream;
  size_t stream_size;
} field;

static inline field new_field(const linquant_sandbox *sandbox, size_t rows, size_t columns) {
  field f = {.type = {.dtype = LINQUANT_FLOAT32, .ndim = 2, .shape = {rows, columns}}};
  f.size = rows * columns * sizeof(float);
  f.values = malloc(f.size);
  for (size_t i = 0; i < rows * columns; i++)
    f.values[i] = i % 997 == 5 ? NAN : (float)(i / columns * 3 + i * i % 101) / 7.0f;
  size_t capacity;
  OK(linquant_max_encoded_size(sandbox, CONFIG, &f.type, &capacity));
  f.stream = malloc(capacity);
  OK(linquant_encode(sandbox, CONFIG, &f.type, f.values, f.size, NULL, f.stream, capacity,
                     &f.stream_size));
  f.stream = realloc(f.stream, f.stream_size);
  return f;
}

static inline void free_field(field f) {
  free(f.values);
  free(f.stream);
}

static inline int is_close(float decoded, float original) {
  return isnan(original) ? isnan(decoded) : fabs((double)decoded - original) <= 0.01;
}

static inline void check_decodes(const linquant_sandbox *sandbox, field f) {
  float *decoded = malloc(f.size);
  OK(linquant_decode(sandbox, NULL, &f.type, f.stream, f.stream_size, decoded, f.size, NULL));
  for (size_t i = 0; i < f.size / sizeof(float); i++) CHECK(is_close(decoded[i], f.values[i]));
  free(decoded);
}

static inline int same_stream(field a, field b) {
  return a.stream_size == b.stream_size && !memcmp(a.stream, b.stream, a.stream_size);
}
