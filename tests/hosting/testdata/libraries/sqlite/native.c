#include <pthread.h>
#include <sqlite3.h>
#include <stdint.h>
#include <stdio.h>

enum { WORKERS = 8, ROWS = 25 };
static char path[4096];

static void collatz(sqlite3_context *context, int count, sqlite3_value **values) {
  int64_t n = sqlite3_value_int64(values[count - 1]), steps = 0;
  for (; n > 1; steps++) n = n % 2 ? 3 * n + 1 : n / 2;
  if (n < 1) sqlite3_result_error(context, "collatz needs a positive number", -1);
  else sqlite3_result_int64(context, steps);
}

static int print_row(void *unused, int count, char **values, char **names) {
  (void)unused;
  for (int i = 0; i < count; i++) printf("%s=%s\n", names[i], values[i]);
  return 0;
}

static void execute(sqlite3 *db, const char *sql) {
  if (sqlite3_exec(db, sql, print_row, NULL, NULL)) printf("error: %s\n", sqlite3_errmsg(db));
}

static sqlite3 *connect(void) {
  sqlite3 *db;
  sqlite3_open(path, &db);
  sqlite3_busy_timeout(db, 600000);
  sqlite3_create_function(db, "collatz", 1, SQLITE_UTF8, NULL, collatz, NULL, NULL);
  execute(db, "pragma synchronous = off");
  return db;
}

static void *work(void *number) {
  sqlite3 *db = connect();
  for (int row = 0; row < ROWS; row++) {
    char *sql = sqlite3_mprintf("insert into result select count(*), %d, collatz(%lld), %Q from result", (int)(intptr_t)number,
                                (1LL << 33) + (intptr_t)number * ROWS + row, "it's text");
    execute(db, sql);
    sqlite3_free(sql);
  }
  sqlite3_close(db);
  return NULL;
}

/* However Go divides the work, the result must be that of eight threads with a connection each. */
int main(int argc, char **argv) {
  for (int run = 0; run < 6; run++) {
    snprintf(path, sizeof path, "%s/%d.db", argv[argc - 1], run);
    sqlite3 *db = connect();
    execute(db, run < 3 ? "pragma journal_mode = delete" : "pragma journal_mode = wal");
    execute(db, "create table result(turn unique, worker, steps, note)");
    pthread_t threads[WORKERS];
    for (intptr_t i = 0; i < WORKERS; i++) pthread_create(&threads[i], NULL, work, (void *)i);
    for (int i = 0; i < WORKERS; i++) pthread_join(threads[i], NULL);
    execute(db, "select worker, count(*), sum(steps), avg(steps), max(note) from result group by worker; pragma integrity_check; select collatz(0)");
    sqlite3_close(db);
  }
}
