/* The database is in memory, so the file system that SQLite insists on has nothing to do. */
#include <sqlite3.h>
#include <stdlib.h>
#include <string.h>

#include "work.h"

static int no_randomness(sqlite3_vfs *vfs, int size, char *out) {
  (void)vfs;
  memset(out, 0, size);
  return size;
}

int sqlite3_os_init(void) {
  static sqlite3_vfs vfs = {.iVersion = 1, .mxPathname = 64, .zName = "none", .xRandomness = no_randomness};
  return sqlite3_vfs_register(&vfs, 1);
}

int sqlite3_os_end(void) { return SQLITE_OK; }

static int add_row(void *sum, int columns, char **values, char **names) {
  (void)names;
  for (int i = 0; i < columns; i++)
    for (const char *c = values[i]; c && *c; c++) *(uint32_t *)sum = mix(*(uint32_t *)sum, (unsigned char)*c);
  return 0;
}

uint32_t work(int scale) {
  sqlite3 *db;
  uint32_t sum = 0;
  char *script = sqlite3_mprintf(
      "create table item(id integer primary key, shelf integer, price integer, name text);"
      "with recursive n(i) as (select 1 union all select i + 1 from n where i < %d)"
      "  insert into item select i, i * 7919 %% 997, i * 104729 %% 100003, printf('item %%x', i * 2654435761 %% 1000003) from n;"
      "create index by_shelf on item(shelf, price);"
      "create index by_name on item(name);"
      "select shelf, count(*), sum(price), max(name) from item group by shelf;"
      "select count(*) from item where name like '%%a1%%';"
      "select count(*), sum(a.price - b.price) from item a join item b on a.name = b.name and a.shelf <= b.shelf;"
      "update item set price = price + 1 where id %% 3 = 0;"
      "select id from item order by price desc, name limit 100;"
      "delete from item where id %% 5 = 0;"
      "select count(distinct name) from item;",
      1200 * scale);
  if (sqlite3_open(":memory:", &db) || sqlite3_exec(db, script, add_row, &sum, NULL)) abort();
  return sum;
}
