// Each function, used well and badly. Usage: calls VERSION COMPONENT ITS_SHA256
#define _POSIX_C_SOURCE 200809L
#include <unistd.h>

#include "check.h"

#define INVALID(call, words) FAILS(call, LINQUANT_INVALID_INPUT, words)
#define SHORT(call, words) FAILS(call, LINQUANT_SHORT_BUFFER, words)

enum { ROWS = 300, COLUMNS = 401 };
static field f;
static float *out;
static size_t size;
static const char *component, *sha256;

static void a_header_gives_the_type_size_and_config(void) {
  linquant_type type;
  char *config, *details;
  OK(linquant_info(NULL, NULL, f.stream, f.stream_size, &type, &size, &config, &details));
  CHECK(!memcmp(&type, &f.type, sizeof type) && size == f.size);
  CHECK(strstr(config, "\"abs_error\":0.01") && strstr(details, "tile_shape"));
  linquant_text_free(config);
  linquant_text_free(details);
  CHECK(linquant_info(NULL, NULL, "nonsense", 8, &type, &size, &config, &details) ==
        LINQUANT_CORRUPT_STREAM);
  CHECK(!config && !details);
}

static void the_wavelet_is_a_setting(void) {
  const char *wavelet = "{\"abs_error\": 0.01, \"transform\": \"wavelet\"}";
  char *config;
  size_t most, packed;
  OK(linquant_max_encoded_size(NULL, wavelet, &f.type, &most));
  void *stream = malloc(most);
  float *hills = malloc(f.size);
  for (size_t y = 0; y < ROWS; y++)
    for (size_t x = 0; x < COLUMNS; x++) hills[y * COLUMNS + x] = sinf((float)x / 23) * cosf((float)y / 17);
  OK(linquant_encode(NULL, CONFIG, &f.type, hills, f.size, NULL, stream, most, &packed));
  OK(linquant_encode(NULL, wavelet, &f.type, hills, f.size, NULL, stream, most, &size));
  CHECK(size < packed / 2);
  OK(linquant_info(NULL, NULL, stream, size, &(linquant_type){0}, NULL, &config, NULL));
  CHECK(strstr(config, "\"transform\":\"wavelet\""));
  OK(linquant_decode(NULL, NULL, &f.type, stream, size, out, f.size, NULL));
  for (size_t i = 0; i < ROWS * COLUMNS; i++) CHECK(is_close(out[i], hills[i]));
  linquant_text_free(config);
  free(hills);
  free(stream);
}

static void strides_change_no_byte(void) {
  // Transposed, upside down, and with a gap after each element.
  const ptrdiff_t strides[] = {-8, 8 * ROWS};
  const size_t span = 2 * f.size - 4;
  float *spread = calloc(1, span), *decoded = calloc(1, span);
  for (size_t y = 0; y < ROWS; y++)
    for (size_t x = 0; x < COLUMNS; x++)
      spread[2 * (x * ROWS + ROWS - 1 - y)] = f.values[y * COLUMNS + x];
  OK(linquant_encode(NULL, CONFIG, &f.type, spread, span, strides, out, f.size, &size));
  CHECK(size == f.stream_size && !memcmp(out, f.stream, size));
  OK(linquant_decode(NULL, NULL, &f.type, f.stream, size, decoded, span, strides));
  for (size_t i = 0; i < span / 4; i++) CHECK(i % 2 ? !decoded[i] : is_close(decoded[i], spread[i]));

  SHORT(linquant_decode(NULL, NULL, &f.type, f.stream, size, decoded, span - 1, strides), "data");
  const ptrdiff_t wild[] = {PTRDIFF_MIN, PTRDIFF_MAX}, overlapping[] = {4, 4};
  SHORT(linquant_decode(NULL, NULL, &f.type, f.stream, size, decoded, span, wild), "data");
  INVALID(linquant_decode(NULL, NULL, &f.type, f.stream, size, decoded, span, overlapping), "overlap");
  free(spread);
  free(decoded);
}

static linquant_status region(const uint64_t *start, const uint64_t *count, size_t bytes) {
  return linquant_decode_region(NULL, NULL, &f.type, f.stream, f.stream_size, start, count, out,
                                bytes, NULL);
}

static void a_region_is_a_part_of_the_array(void) {
  const uint64_t start[] = {290, 7}, count[] = {10, 30};
  OK(region(start, count, 1200));
  for (size_t i = 0; i < 300; i++)
    CHECK(is_close(out[i], f.values[(290 + i / 30) * COLUMNS + 7 + i % 30]));
  OK(region(start, (uint64_t[]){0, 30}, 0));
  SHORT(region(start, count, 1199), "needs 1200");
  INVALID(region(start, (uint64_t[]){11, 30}, f.size), "axis 0");
  INVALID(region(start, (uint64_t[]){UINT64_MAX, 1}, f.size), "indices");
  INVALID(region(NULL, count, f.size), "start is NULL");
  INVALID(region(start, NULL, f.size), "count is NULL");
}

static void a_short_buffer_is_not_overrun(void) {
  const size_t capacities[] = {0, 1, f.stream_size / 2, f.stream_size - 1};
  for (size_t i = 0; i < 4; i++) {
    memset(out, 0x55, f.size);
    SHORT(linquant_encode(NULL, CONFIG, &f.type, f.values, f.size, NULL, out, capacities[i], &size),
          "stream");
    CHECK(size == f.stream_size);
    for (size_t at = capacities[i]; at < f.size; at++) CHECK(((char *)out)[at] == 0x55);
  }
  OK(linquant_encode(NULL, CONFIG, &f.type, f.values, f.size, NULL, out, f.stream_size, &size));
  SHORT(linquant_encode(NULL, CONFIG, &f.type, f.values, f.size - 1, NULL, out, f.size, &size), "data");
  CHECK(size == 0);
  SHORT(linquant_decode(NULL, NULL, &f.type, f.stream, f.stream_size, out, f.size - 1, NULL), "data");
}

static void a_null_is_named(void) {
  const linquant_type *type = &f.type;
  const size_t n = f.size, m = f.stream_size;
  linquant_type found;
  linquant_sandbox *sandbox;
  INVALID(linquant_encode(NULL, NULL, type, f.values, n, NULL, out, n, &size), "config is NULL");
  INVALID(linquant_encode(NULL, CONFIG, NULL, f.values, n, NULL, out, n, &size), "type is NULL");
  INVALID(linquant_encode(NULL, CONFIG, type, NULL, n, NULL, out, n, &size), "data is NULL");
  INVALID(linquant_encode(NULL, CONFIG, type, f.values, n, NULL, NULL, n, &size), "stream is NULL");
  INVALID(linquant_encode(NULL, CONFIG, type, f.values, n, NULL, out, n, NULL), "stream_size is NULL");
  INVALID(linquant_max_encoded_size(NULL, NULL, type, &size), "config is NULL");
  INVALID(linquant_max_encoded_size(NULL, CONFIG, NULL, &size), "type is NULL");
  INVALID(linquant_max_encoded_size(NULL, CONFIG, type, NULL), "size is NULL");
  INVALID(linquant_check_config(NULL, NULL, LINQUANT_INT8, NULL), "config is NULL");
  INVALID(linquant_decode(NULL, NULL, NULL, f.stream, m, out, n, NULL), "type is NULL");
  INVALID(linquant_decode(NULL, NULL, type, NULL, m, out, n, NULL), "stream is NULL");
  INVALID(linquant_decode(NULL, NULL, type, f.stream, m, NULL, n, NULL), "data is NULL");
  INVALID(linquant_info(NULL, NULL, NULL, m, &found, NULL, NULL, NULL), "stream is NULL");
  INVALID(linquant_info(NULL, NULL, f.stream, m, NULL, NULL, NULL, NULL), "type is NULL");
  INVALID(linquant_sandbox_new(NULL, NULL), "sandbox is NULL");
  INVALID(linquant_sandbox_load(NULL, NULL, NULL, &sandbox), "path is NULL");
  linquant_sandbox_free(NULL);
  linquant_text_free(NULL);
}

static void impossible_arguments_are_refused(void) {
  INVALID(linquant_max_encoded_size(NULL, CONFIG, &(linquant_type){.dtype = 0}, &size), "dtype");
  linquant_type type = f.type;
  type.ndim = -1;
  INVALID(linquant_max_encoded_size(NULL, CONFIG, &type, &size), "ndim is -1");
  type.ndim = LINQUANT_MAX_AXES + 1;
  INVALID(linquant_max_encoded_size(NULL, CONFIG, &type, &size), "ndim is 33");
  type.ndim = 2, type.shape[0] = UINT64_MAX;
  INVALID(linquant_max_encoded_size(NULL, CONFIG, &type, &size), "overflows");
  INVALID(linquant_encode(NULL, CONFIG, &f.type, out, f.size, NULL, out + 1, 9, &size), "overlaps");
  INVALID(linquant_decode(NULL, NULL, &f.type, out + 1, 9, out, f.size, NULL), "overlaps");
  INVALID(linquant_decode(NULL, NULL, &f.type, f.stream, SIZE_MAX, out, f.size, NULL), "cannot have");
}

static void another_type_or_damage_is_an_error(void) {
  linquant_type type = f.type;
  type.dtype = LINQUANT_INT32;
  FAILS(linquant_decode(NULL, NULL, &type, f.stream, f.stream_size, out, f.size, NULL),
        LINQUANT_INVALID_INPUT, "holds float32");
  for (size_t at = 16; at < f.stream_size; at += f.stream_size / 9) {
    CHECK(linquant_decode(NULL, NULL, &f.type, f.stream, at, out, f.size, NULL) ==
          LINQUANT_CORRUPT_STREAM);
    f.stream[at] ^= 4;
    CHECK(linquant_decode(NULL, NULL, &f.type, f.stream, f.stream_size, out, f.size, NULL) ==
          LINQUANT_CORRUPT_STREAM);
    f.stream[at] ^= 4;
  }
  check_decodes(NULL, f);
}

static void a_config_draws_errors_and_warnings(void) {
  char *warnings;
  OK(linquant_check_config(NULL, CONFIG, LINQUANT_FLOAT32, &warnings));
  CHECK(!strcmp(warnings, ""));
  linquant_text_free(warnings);
  const char *near_netcdf = "{\"abs_error\": 1, \"fill_value\": 9.97e36}";
  OK(linquant_check_config(NULL, near_netcdf, LINQUANT_FLOAT32, &warnings));
  CHECK(strstr(warnings, "netCDF") && warnings[strlen(warnings) - 1] == '\n');
  linquant_text_free(warnings);
  FAILS(linquant_check_config(NULL, "{\"abs_eror\": 1}", LINQUANT_FLOAT32, &warnings),
        LINQUANT_INVALID_CONFIG, "abs_eror");
  CHECK(!warnings);
  FAILS(linquant_check_config(NULL, "\xff", LINQUANT_INT8, NULL), LINQUANT_INVALID_CONFIG, "UTF-8");
}

static void encoding_prints_a_warning_once_unless_it_was_fetched(void) {
  const char *unfetched = "{\"abs_error\": 1, \"fill_value\": 9.96e36}";
  const char *fetched = "{\"abs_error\": 1, \"fill_value\": 9.95e36}";
  const char *configs[] = {unfetched, fetched, unfetched, CONFIG};
  const linquant_type type = {.dtype = LINQUANT_FLOAT32, .ndim = 1, .shape = {1}};
  const float value = 1;
  char *warnings, stream[256], printed[512] = "";
  OK(linquant_check_config(NULL, fetched, LINQUANT_FLOAT32, &warnings));
  FILE *capture = tmpfile();
  const int terminal = dup(STDERR_FILENO);
  CHECK(capture && dup2(fileno(capture), STDERR_FILENO) >= 0);
  int failures = 0;
  for (size_t at = 0; at < 4; at++)
    failures += linquant_encode(NULL, configs[at], &type, &value, sizeof value, NULL, stream,
                                sizeof stream, &size) != LINQUANT_OK;
  CHECK(dup2(terminal, STDERR_FILENO) >= 0 && !close(terminal) && !failures);
  rewind(capture);
  CHECK(fread(printed, 1, sizeof printed - 1, capture) && !fclose(capture));
  CHECK(strstr(printed, "linquant: warning: the fill value 9.96e") == printed);
  CHECK(!strchr(printed, '\n')[1]);
  linquant_text_free(warnings);
}

static void threads_change_no_byte(void) {
  linquant_sandbox *one, *four;
  OK(linquant_sandbox_new(&(linquant_limits){.threads = 1, .timeout = INFINITY}, &one));
  OK(linquant_sandbox_new(&(linquant_limits){.threads = 4}, &four));
  const field alone = new_field(one, 1100, 1000), shared = new_field(four, 1100, 1000);
  CHECK(same_stream(alone, shared));
  check_decodes(four, alone);
  free_field(alone);
  free_field(shared);
  linquant_sandbox_free(one);
  linquant_sandbox_free(four);
}

static void limits_hold(void) {
  linquant_sandbox *sandbox;
  linquant_type type;
  OK(linquant_sandbox_new(&(linquant_limits){.output = f.size - 1}, &sandbox));
  FAILS(linquant_info(sandbox, NULL, f.stream, f.stream_size, &type, &size, NULL, NULL),
        LINQUANT_LIMIT_EXCEEDED, "output limit");
  FAILS(linquant_decode(sandbox, NULL, &f.type, f.stream, f.stream_size, out, f.size, NULL),
        LINQUANT_LIMIT_EXCEEDED, "output limit");
  OK(linquant_info(sandbox, NULL, f.stream, f.stream_size, &type, NULL, NULL, NULL));
  linquant_sandbox_free(sandbox);

  // The limit is rounded up to 10 ms, and this takes many times as long.
  const field large = new_field(NULL, 4000, 2000);
  const char *slow = "{\"abs_error\": 0.01, \"packing\": \"smallest\"}";
  OK(linquant_sandbox_new(&(linquant_limits){.threads = 1, .timeout = 1e-9}, &sandbox));
  FAILS(linquant_encode(sandbox, slow, &large.type, large.values, large.size, NULL, NULL, 0, &size),
        LINQUANT_LIMIT_EXCEEDED, "time limit");
  free_field(large);
  linquant_sandbox_free(sandbox);
  INVALID(linquant_sandbox_new(&(linquant_limits){.timeout = NAN}, &sandbox), "timeout");
  CHECK(!sandbox);
}

static void a_plugin_is_pinned_and_limited(void) {
  linquant_sandbox *plugin;
  OK(linquant_sandbox_load(component, sha256, NULL, &plugin));
  const field theirs = new_field(plugin, ROWS, COLUMNS);
  CHECK(same_stream(theirs, f));
  check_decodes(plugin, f);
  free_field(theirs);
  linquant_sandbox_free(plugin);

  char other[65] = {0};
  memset(other, '0', 64);
  FAILS(linquant_sandbox_load(component, other, NULL, &plugin), LINQUANT_INVALID_COMPONENT, sha256);
  CHECK(!plugin);
  FAILS(linquant_sandbox_load("absent.wasm", NULL, NULL, &plugin), LINQUANT_IO, "absent.wasm");
  FAILS(linquant_sandbox_load(component, NULL, &(linquant_limits){.memory = 1000}, &plugin),
        LINQUANT_LIMIT_EXCEEDED, "memory");
}

int main(int argc, char **argv) {
  CHECK(argc == 4 && !strcmp(linquant_version(), argv[1]) && !*linquant_last_error());
  component = argv[2], sha256 = argv[3];
  f = new_field(NULL, ROWS, COLUMNS);
  out = malloc(f.size);
  RUN(a_header_gives_the_type_size_and_config);
  RUN(the_wavelet_is_a_setting);
  RUN(strides_change_no_byte);
  RUN(a_region_is_a_part_of_the_array);
  RUN(a_short_buffer_is_not_overrun);
  RUN(a_null_is_named);
  RUN(impossible_arguments_are_refused);
  RUN(another_type_or_damage_is_an_error);
  RUN(a_config_draws_errors_and_warnings);
  RUN(encoding_prints_a_warning_once_unless_it_was_fetched);
  RUN(threads_change_no_byte);
  RUN(limits_hold);
  RUN(a_plugin_is_pinned_and_limited);
  free_field(f);
  free(out);
}
