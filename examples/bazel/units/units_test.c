#include "acme/units.h"

#include <stdio.h>
#include <stdlib.h>

static const struct {
  const char *unit;
  long inches;
} cases[] = {{"inch", 1}, {"foot", 12}, {"yard", 36}};

static int setting(const char *name, int otherwise) { return getenv(name) ? atoi(getenv(name)) : otherwise; }

int main(void) {
  // A framework such as GoogleTest does this part itself: it says that it knows of shards, and runs only its own.
  if (getenv("TEST_SHARD_STATUS_FILE")) fclose(fopen(getenv("TEST_SHARD_STATUS_FILE"), "w"));
  for (int i = setting("TEST_SHARD_INDEX", 0); i < 3; i += setting("TEST_TOTAL_SHARDS", 1)) {
    printf("checking %s\n", cases[i].unit);
    if (!is_unit(cases[i].unit) || micrometres(cases[i].unit) != cases[i].inches * 25400) return 1;
  }
}
