#ifndef ACME_UNITS_H
#define ACME_UNITS_H

// Returns the length of a unit, or 0 if it is unknown.
long micrometres(const char *unit);

static inline int is_unit(const char *name) {
  return micrometres(name) != 0;
}

#endif
