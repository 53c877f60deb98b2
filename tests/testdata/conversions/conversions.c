/* Prints what libc makes of chosen and of seeded random inputs. glibc must print the same. */
#define _GNU_SOURCE
#include <errno.h>
#include <iconv.h>
#include <limits.h>
#include <math.h>
#include <regex.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <wchar.h>

#define EACH(item, list) for (__typeof__(&(list)[0]) item = (list); item < (list) + sizeof(list) / sizeof *(list); item++)

static uint32_t below(uint64_t limit) {
  static uint64_t state = 1;
  state = state * 6364136223846793005u + 1442695040888963407u;
  return (state >> 32) % limit;
}

static unsigned long long bits(double x) {
  unsigned long long word;
  memcpy(&word, &x, sizeof word);
  return word;
}

/* A number with few bits set lands on or near a tie more often. */
static double sparse(int precision, int exponent) {
  double x = 1;
  for (int i = below(4); i; i--) x += (below(2) ? 1 : -1) * ldexp(1, -2 - (int)below(precision - 2));
  return ldexp(below(2) ? x : -x, exponent);
}

static void convert(iconv_t from, const char *text, size_t size) {
  char *in = (char *)text, room[32], *out = room + 8;
  size_t left = 24, result = iconv(from, &in, &size, &out, &left);
  printf(" %s", result == (size_t)-1 ? "!" : out < room + 8 ? "backwards" : "");
  for (char *byte = room + 8; byte < out; byte++) printf("%02x", *byte & 0xff);
}

static void convert_gb18030(iconv_t from, unsigned n) {
  convert(from, (char[]){0x81 + n / 12600, '0' + n / 1260 % 10, 0x81 + n / 10 % 126, '0' + n % 10}, 4);
}

static void test_iconv(void) {
  iconv_t from = iconv_open("UTF-8", "EUC-KR");
  for (int lead = 0xc7; lead < 0xff; lead++, puts(""))
    for (int trail = 0x41; trail < 0xa1; trail++) convert(from, (char[]){lead, trail}, 2);
  from = iconv_open("UTF-8", "SHIFT_JIS");
  for (int lead = 0x88; lead < 0xf0; lead += lead == 0x9f ? 0x41 : 1, puts(""))
    for (int trail = 0x3f; trail < 0x100; trail++) convert(from, (char[]){lead, trail}, 2);
  from = iconv_open("UTF-8", "GB18030");
  for (unsigned n = 0; n < 39430; n++) {
    /* The editions of the standard differ over these. */
    if (n == 7457 || (n >= 19057 && n <= 19064) || (n >= 39076 && n <= 39085)) continue;
    convert_gb18030(from, n);
    if (n % 20 == 0) puts("");
  }
  static const unsigned edges[] = {188999, 189000, 189001, 251976, 1237575, 1237576, 1587599};
  EACH(n, edges) convert_gb18030(from, *n);
  convert(iconv_open("UTF-8", "GBK"), "\x80", 1);
  puts("");
}

static void test_printf(void) {
  char text[2048];
  volatile size_t huge = (size_t)INT_MAX + 1;
  printf("%d %s\n", snprintf(text, huge, "%d", 42), text);
  printf("%d\n", snprintf(text, sizeof text, "a%lcb", (wint_t)0));
  printf("%3$*1$.*2$f|\n", 9, 2, 1.5);
  wchar_t wide[16];
  printf("%d ", swprintf(wide, 16, L"a%cb", 0));
  printf("%d %ls|\n", swprintf(wide, 16, L"%5lc", (wint_t)'x'), wide);
  for (int i = 0; i < 1000; i++) {
    double x = sparse(53, (int)below(2000) - 1000);
    int precision = below(18);
    snprintf(text, sizeof text, "%.*a %.*e %.*g %.*f", precision, x, precision, x, precision, x, precision, ldexp(x, -ilogb(x)));
    puts(text);
  }
}

static void test_fmemopen(void) {
  static const char *const modes[] = {"w", "w+", "r+", "a", "a+"};
  EACH(mode, modes)
    for (size_t size = 3; size <= 10; size++) {
      if (size >= 8 && !strcmp(*mode, "w+")) continue; /* glibc, against POSIX, gives up the last byte for a null. */
      char memory[] = "ab\0.........";
      FILE *file = fmemopen(memory, 8, *mode);
      fwrite("0123456789", 1, size, file);
      int flushed = fflush(file), failed = !!ferror(file);
      fclose(file);
      printf("fmemopen %s %zu: %d %d ", *mode, size, flushed, failed);
      EACH(byte, memory) putchar(*byte ? *byte : '$');
      puts("");
    }
  char memory[4];
  FILE *file = fmemopen(memory, sizeof memory, "w");
  fputs("too long", file);
  printf("fclose %d\n", fclose(file));
}

static void parse_number(const char *text) {
  char *end;
  errno = 0;
  double wide = strtod(text, &end), scanned = 0;
  /* C leaves it open whether a result that is only subnormal is a range error. */
  int range = errno == ERANGE && fpclassify(wide) != FP_SUBNORMAL && fabs(wide) != 0x1p-1022;
  errno = 0;
  float narrow = strtof(text, NULL);
  int narrow_range = errno == ERANGE && fpclassify(narrow) != FP_SUBNORMAL && fabsf(narrow) != 0x1p-126f;
  if (!*end) sscanf(text, "%la", &scanned);
  printf("%s: %llx %d %llx %d %llx +%d\n", text, bits(wide), range, bits(narrow), narrow_range, bits(scanned), (int)(end - text));
}

static void test_strtod(void) {
  static const char *const chosen[] = {
      "0x1.111111111111281", "0x1.11111111111111", "0x1p1024", "-0x1p128", "0x1.fffffffffffff8p1023", "0x1.ffffffp127",
      "0x1p-1075", "-0x1p-1075", "0x1.00000000000001p-1075", "-0x1p-151", "2.2250738585072011e-308", "1.7976931348623159e308",
      "2.4703282292062327e-324", "2.4703282292062328e-324", "-2e-324", "-1e-46", "1e400", "-1e-400", "3.4028236e38",
      "9007199254740993", "9007199254740993.0000000001", "-inf", "0x", "1e+", "-0",
  };
  EACH(text, chosen) parse_number(*text);
  printf("%llx %llx\n", bits(strtod("nan", NULL)), bits(strtod("-nan", NULL)));
  static const int exponents[] = {0, -126, -149, 127, -1022, -1050, -1074, 1023}, decimal[] = {0, -38, -45, 38, -308, -323, 308};
  for (int i = 0; i < 3000; i++) {
    char text[64], *end = text + sprintf(text, "%s%s%x.", below(2) ? "-" : "", i % 3 ? "0x" : "", 1 + below(i % 3 ? 15 : 9));
    for (int digits = below(20); digits; digits--) *end++ = i % 3 ? "000008f1"[below(8)] : '0' + below(10);
    sprintf(end, i % 3 ? "p%d" : "e%d", (i % 3 ? exponents[below(8)] : decimal[below(7)]) + (int)below(7) - 3);
    parse_number(text);
  }
}

static void test_fma(void) {
  volatile double tiny = 0x1p-1000;
  printf("fma %llx %llx\n", bits(fma(-tiny, tiny, 0.0)), bits(fma(tiny, tiny, -0.0)));
  /* Rounded to double first, this sum is a tie between two subnormal floats. */
  volatile float x = 0x1.000002p-75f, y = 0x1.fffffcp-76f, z = 0x1.000004p-127f;
  printf("fmaf %llx\n", bits(fmaf(x, y, z)));
  for (int i = 0; i < 3000; i++) {
    int low = i % 2, e = low ? -1074 + (int)below(60) : 0, f = low ? -149 + (int)below(30) : 0;
    double a = sparse(53, e / 2), b = sparse(53, e / 2 - (int)below(55)), c = sparse(53, e);
    float p = sparse(24, f / 2), q = sparse(24, f / 2 - (int)below(26)), r = sparse(24, f);
    printf("fma %llx %llx\n", bits(fma(a, b, c)), bits(fmaf(p, q, r)));
  }
}

static void parse_time(const char *text, const char *format) {
  struct tm t = {.tm_mday = 1};
  const char *end = strptime(text, format, &t);
  printf("%s as %s: ", text, format);
  if (end)
    printf("%d-%d-%d %d:%d:%d day %d %d zone %ld +%d", t.tm_year, t.tm_mon, t.tm_mday, t.tm_hour, t.tm_min, t.tm_sec,
           t.tm_wday, t.tm_yday, t.tm_gmtoff, (int)(end - text));
  puts("");
}

static void test_strptime(void) {
  static const char *const chosen[][2] = {
      {"UTC", "%Z"}, {"12 CEST 30", "%H %Z %M"}, {"Z", "%z"}, {"+01:30", "%z"}, {"-0800", "%z"}, {"+05", "%z"}, {"+5", "%z"},
      {"+0160", "%z"}, {"7", "%u"}, {"8", "%u"}, {"PM 3", "%p %I"}, {"12 am", "%I %p"}, {" 5", "%e"}, {"32", "%d"},
      {"45", "%d"}, {"2024-13-01", "%F"}, {"20", "%C"}, {"68", "%y"}, {"69", "%y"}, {"sept", "%b"}, {"x", "%s"}, {"1", "%"},
      {"1", "%Q"}, {"a%", "a%%"}, {"", "%Y"}, {"20240229", "%Y%m%d"}, {"2024 02", "%EY %Om"}, {"5/3", "%-d/%-m"},
  };
  EACH(pair, chosen) parse_time((*pair)[0], (*pair)[1]);
  static const char *const formats[] = {
      "%F %T %z", "%s", "%c", "%x %X", "%D %r", "%Y %j", "%Y %U %w", "%Y %W %a", "%A %e %B %C%y %R", "%G-W%V-%u %g", "%h%n%d%t%Y",
  };
  for (int i = 0; i < 100; i++) {
    time_t when = below(1u << 31);
    EACH(format, formats) {
      char text[80];
      strftime(text, sizeof text, *format, gmtime(&when));
      parse_time(text, *format);
    }
  }
}

static void test_strings(void) {
  static const char *const patterns[] = {"\\(^a*\\1\\)*", "\\1\\(a\\)", "\\(a\\)\\1", "\\(\\(a\\)\\2\\)\\1"};
  EACH(pattern, patterns) {
    regex_t compiled;
    int error = regcomp(&compiled, *pattern, 0);
    printf("%s: %s\n", *pattern, error == REG_ESUBREG ? "no such group" : error || regexec(&compiled, "aaaa", 0, 0, 0) ? "no" : "yes");
  }
  printf("%d %d\n", strverscmp("a1", "ab") < 0, strcasestr("", "") != NULL);
}

int main(void) {
  test_strptime(); /* first, while no call has set up the time zone */
  test_iconv();
  test_printf();
  test_fmemopen();
  test_strtod();
  test_fma();
  test_strings();
}
