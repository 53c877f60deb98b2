#include "acme/units.h"

#include <string.h>

static const struct {
  const char *name;
  long size;
} units[] = {
#include "units/units.inc"
};

long micrometres(const char *unit) {
  for (size_t i = 0; i < sizeof units / sizeof *units; i++)
    if (strcmp(units[i].name, unit) == 0)
      return units[i].size;
  return 0;
}
