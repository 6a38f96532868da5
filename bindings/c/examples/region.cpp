// Encodes on two threads, then reads a stream's header and one row of its array.
#include <linquant.h>

#include <cmath>
#include <iostream>
#include <memory>
#include <numeric>
#include <stdexcept>
#include <vector>

static void check(linquant_status status) {
  if (status != LINQUANT_OK) throw std::runtime_error(linquant_last_error());
}

using Sandbox = std::unique_ptr<linquant_sandbox, decltype(&linquant_sandbox_free)>;

static Sandbox with_threads(size_t threads) {
  linquant_limits limits{};
  limits.threads = threads;
  linquant_sandbox *sandbox;
  check(linquant_sandbox_new(&limits, &sandbox));
  return {sandbox, linquant_sandbox_free};
}

static std::vector<char> encode(const std::vector<double> &values, uint64_t columns) {
  const char *config = R"({"abs_error": 0.5, "packing": "fast"})";
  const linquant_type type{LINQUANT_FLOAT64, 2, {values.size() / columns, columns}, 0, 0};
  const Sandbox sandbox = with_threads(2);
  size_t size;
  check(linquant_max_encoded_size(sandbox.get(), config, &type, &size));
  std::vector<char> stream(size);
  check(linquant_encode(sandbox.get(), config, &type, values.data(), values.size() * sizeof(double),
                        nullptr, stream.data(), stream.size(), &size));
  stream.resize(size);
  return stream;
}

int main() {
  std::vector<double> values(500 * 1000);
  std::iota(values.begin(), values.end(), 0.25);
  const std::vector<char> stream = encode(values, 1000);

  linquant_type type;
  check(linquant_info(nullptr, nullptr, stream.data(), stream.size(), &type, nullptr, nullptr,
                      nullptr));
  const uint64_t start[] = {123, 0}, count[] = {1, type.shape[1]};
  std::vector<double> row(type.shape[1]);
  check(linquant_decode_region(nullptr, nullptr, &type, stream.data(), stream.size(), start, count,
                               row.data(), row.size() * sizeof(double), nullptr));
  std::cout << "row 123 ends with " << row.back() << '\n';
  return std::abs(row.back() - values[123999]) <= 0.5 ? 0 : 1;
}
