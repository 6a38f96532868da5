// Eight threads at once, and the children of a fork.
#define _POSIX_C_SOURCE 200809L
#include <pthread.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

#include "check.h"

enum { THREADS = 8 };
static linquant_sandbox *shared;
static atomic_bool keep_working;

static void round_trip(const linquant_sandbox *sandbox, size_t rows) {
  const field f = new_field(sandbox, rows, 600);
  check_decodes(sandbox, f);
  free_field(f);
}

static void *work(void *number) {
  const int own = (int)(intptr_t)number;
  char own_error[32];
  snprintf(own_error, sizeof own_error, "%d is not", 100 + own);
  for (int round = 0; round < 4 || keep_working; round++) {
    CHECK(linquant_check_config(NULL, CONFIG, 100 + own, NULL) == LINQUANT_INVALID_INPUT);
    round_trip(own % 2 ? shared : NULL, 10 + 40 * (size_t)own);
    CHECK(strstr(linquant_last_error(), own_error));
  }
  return NULL;
}

static void beside_threads(void (*action)(void)) {
  pthread_t threads[THREADS];
  keep_working = 1;
  for (intptr_t i = 0; i < THREADS; i++) CHECK(!pthread_create(&threads[i], NULL, work, (void *)i));
  if (action) action();
  keep_working = 0;
  for (int i = 0; i < THREADS; i++) CHECK(!pthread_join(threads[i], NULL));
}

static void the_first_calls_may_race(void) { beside_threads(NULL); }

static void threads_share_a_sandbox_and_keep_their_own_errors(void) { beside_threads(NULL); }

static void a_child_goes_on_working(void) {
  for (int i = 0; i < 3; i++) {
    const pid_t child = fork();
    CHECK(child >= 0);
    if (child == 0) {
      alarm(120);
      round_trip(NULL, 20);
      round_trip(shared, 1000);  // Large enough for a second thread.
      _exit(0);
    }
    int status;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
  }
}

// AddressSanitizer's own allocator can stay locked in such a child.
#ifndef SANITIZED
static void a_fork_may_come_in_the_middle_of_calls(void) { beside_threads(a_child_goes_on_working); }
#endif

int main(void) {
  RUN(the_first_calls_may_race);
  OK(linquant_sandbox_new(&(linquant_limits){.threads = 2}, &shared));
  RUN(threads_share_a_sandbox_and_keep_their_own_errors);
  RUN(a_child_goes_on_working);
#ifndef SANITIZED
  RUN(a_fork_may_come_in_the_middle_of_calls);
#endif
  linquant_sandbox_free(shared);
}
