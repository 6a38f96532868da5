// Leaks the library's memory, to show that the other tests would notice.
#include "check.h"

int main(void) {
  linquant_sandbox *sandbox;
  for (int i = 0; i < 10; i++) OK(linquant_sandbox_new(NULL, &sandbox));
}
