// Encodes a field within 0.01, decodes it, and measures the error.
#include <linquant.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { ROWS = 180, COLUMNS = 360 };
static float field[ROWS][COLUMNS], decoded[ROWS][COLUMNS];

static void check(linquant_status status) {
  if (status != LINQUANT_OK) {
    fprintf(stderr, "%s\n", linquant_last_error());
    exit(EXIT_FAILURE);
  }
}

int main(void) {
  for (int y = 0; y < ROWS; y++)
    for (int x = 0; x < COLUMNS; x++) field[y][x] = 250.0f + (float)(x * y) / 999.0f;

  const char *config = "{\"abs_error\": 0.01}";
  const linquant_type type = {.dtype = LINQUANT_FLOAT32, .ndim = 2, .shape = {ROWS, COLUMNS}};
  size_t capacity, size;
  check(linquant_max_encoded_size(NULL, config, &type, &capacity));
  void *stream = malloc(capacity);
  check(linquant_encode(NULL, config, &type, field, sizeof field, NULL, stream, capacity, &size));
  check(linquant_decode(NULL, NULL, &type, stream, size, decoded, sizeof decoded, NULL));
  free(stream);

  double error = 0;
  for (int y = 0; y < ROWS; y++)
    for (int x = 0; x < COLUMNS; x++) error = fmax(error, fabs(decoded[y][x] - field[y][x]));
  printf("%zu bytes became %zu, with an error of %g\n", sizeof field, size, error);
  return error <= 0.01 ? EXIT_SUCCESS : EXIT_FAILURE;
}
