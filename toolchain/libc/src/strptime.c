/* strptime. musl's accepts %s and ignores it, crashes on %Z, and leaves the weekday unset.
   This one fills in what follows from the fields that it has read, as glibc's does. */
#include "port.h"

#include <ctype.h>
#include <langinfo.h>
#include <stdlib.h>
#include <strings.h>
#include <time.h>

enum { UNSET = INT_MIN };

struct parser {
	const char *text;
	struct tm *tm;
	int century, short_year, afternoon, week, week_start; /* or UNSET */
	_Bool has_date, has_month, has_day, has_weekday, has_year_day;
};

static int parse(struct parser *p, const char *format);

static void skip_spaces(struct parser *p)
{
	while (isspace((unsigned char)*p->text))
		p->text++;
}

/* Reads up to `width` digits, and stops early where one more would pass `high`. */
static int number(struct parser *p, int width, int low, int high, int offset, int *field)
{
	skip_spaces(p);
	int negative = low < 0 && *p->text == '-', value = 0;
	p->text += negative || (low < 0 && *p->text == '+');
	if (!isdigit(*p->text))
		return 0;
	do
		value = value * 10 + *p->text++ - '0';
	while (--width > 0 && value <= high / 10 && isdigit(*p->text));
	*field = (negative ? -value : value) + offset;
	return value >= low && value <= high;
}

/* The locale lists the short names, and then the full ones. */
static int name(struct parser *p, nl_item first, int count, int forms, int *field)
{
	for (int i = forms * count; i--;) {
		const char *word = nl_langinfo(first + i);
		if (!strncasecmp(p->text, word, strlen(word))) {
			p->text += strlen(word);
			*field = i % count;
			return 1;
		}
	}
	return 0;
}

static int seconds_since_epoch(struct parser *p)
{
	if (!isdigit(p->text[*p->text == '-']))
		return 0;
	time_t seconds = strtoll(p->text, (char **)&p->text, 10);
	return localtime_r(&seconds, p->tm) != 0;
}

/* Z, +hh, +hhmm or +hh:mm */
static int zone_offset(struct parser *p)
{
	skip_spaces(p);
	int sign = *p->text++, hours = 0, minutes = 0;
	if (sign != 'Z') {
		if ((sign != '+' && sign != '-') || !isdigit(p->text[0]) || !isdigit(p->text[1]))
			return 0;
		number(p, 2, 0, 99, 0, &hours);
		p->text += p->text[0] == ':' && isdigit(p->text[1]);
		if (isdigit(p->text[0]) && (!isdigit(p->text[1]) || !number(p, 2, 0, 99, 0, &minutes) || minutes > 59))
			return 0;
	}
	p->tm->tm_gmtoff = (sign == '-' ? -60 : 60) * (hours * 60 + minutes);
	return 1;
}

static int year(struct parser *p, int width)
{
	p->has_date = 1;
	p->century = p->short_year = UNSET;
	return number(p, width, -999999999, 999999999, -1900, &p->tm->tm_year);
}

/* The width is 0 if the format gives none. */
static int convert(struct parser *p, int letter, int width)
{
	struct tm *tm = p->tm;
	int ignored;
	switch (letter) {
	case 'c': return parse(p, nl_langinfo(D_T_FMT));
	case 'x': return parse(p, nl_langinfo(D_FMT));
	case 'X': return parse(p, nl_langinfo(T_FMT));
	case 'r': return parse(p, nl_langinfo(T_FMT_AMPM));
	case 'D': return parse(p, "%m/%d/%y");
	case 'R': return parse(p, "%H:%M");
	case 'T': return parse(p, "%H:%M:%S");
	case 'F': return year(p, 9) && parse(p, "-%m-%d");

	case 'Y': return year(p, width ?: 4);
	case 'C': p->has_date = 1; return number(p, width ?: 2, -9999999, 9999999, 0, &p->century);
	case 'y': p->has_date = 1; return number(p, 2, 0, 99, 0, &p->short_year);
	case 'm': p->has_date = p->has_month = 1; return number(p, 2, 1, 12, -1, &tm->tm_mon);
	case 'b': case 'B': case 'h': p->has_date = p->has_month = 1; return name(p, ABMON_1, 12, 2, &tm->tm_mon);
	case 'd': case 'e': p->has_date = p->has_day = 1; return number(p, 2, 1, 31, 0, &tm->tm_mday);
	case 'j': p->has_year_day = 1; return number(p, 3, 1, 366, -1, &tm->tm_yday);

	case 'a': case 'A': p->has_weekday = 1; return name(p, ABDAY_1, 7, 2, &tm->tm_wday);
	case 'w': p->has_weekday = 1; return number(p, 1, 0, 6, 0, &tm->tm_wday);
	case 'u': p->has_weekday = 1; return number(p, 1, 1, 7, 0, &tm->tm_wday) && (tm->tm_wday %= 7, 1);
	case 'U': case 'W': p->week_start = letter == 'W'; return number(p, 2, 0, 53, 0, &p->week);
	/* POSIX gives ISO weeks and years no effect. */
	case 'V': return number(p, 2, 1, 53, 0, &ignored);
	case 'g': return number(p, 2, 0, 99, 0, &ignored);
	case 'G': return number(p, width ?: 4, -999999999, 999999999, 0, &ignored);

	case 'H': case 'k': return number(p, 2, 0, 23, 0, &tm->tm_hour);
	case 'I': case 'l': return number(p, 2, 1, 12, 0, &tm->tm_hour) && (tm->tm_hour %= 12, 1);
	case 'p': return name(p, AM_STR, 2, 1, &p->afternoon);
	case 'M': return number(p, 2, 0, 59, 0, &tm->tm_min);
	case 'S': return number(p, 2, 0, 61, 0, &tm->tm_sec);
	case 's': return seconds_since_epoch(p);

	case 'z': return zone_offset(p);
	case 'Z': /* A name does not determine an offset. */
		for (skip_spaces(p); isalnum((unsigned char)*p->text) || (*p->text && strchr("+-/_", *p->text));)
			p->text++;
		return 1;
	case 'n': case 't': skip_spaces(p); return 1;
	case '%': return *p->text++ == '%';
	default: return 0;
	}
}

static int parse(struct parser *p, const char *format)
{
	for (; *format; format++) {
		if (isspace((unsigned char)*format)) {
			skip_spaces(p);
		} else if (*format == '%') {
			format += 1 + strspn(format + 1, "_-+0^#");
			int width = isdigit(*format) ? strtol(format, (char **)&format, 10) : 0;
			format += *format == 'E' || *format == 'O';
			if (!convert(p, *format, width))
				return 0;
		} else if (*p->text++ != *format) {
			return 0;
		}
	}
	return 1;
}

/* timegm carries days over into months, and sets the day of the week and of the year. */
static struct tm date(int year, int month, int day)
{
	struct tm tm = {.tm_year = year, .tm_mon = month, .tm_mday = day};
	timegm(&tm);
	return tm;
}

static void complete(struct parser *p)
{
	struct tm *tm = p->tm;
	if (p->afternoon != UNSET && tm->tm_hour <= 12)
		tm->tm_hour = tm->tm_hour % 12 + 12 * p->afternoon;
	if (p->century != UNSET)
		tm->tm_year = (p->century - 19) * 100 + (p->short_year == UNSET ? 0 : p->short_year);
	else if (p->short_year != UNSET)
		tm->tm_year = p->short_year + (p->short_year < 69 ? 100 : 0);

	if (p->week != UNSET && p->has_weekday && !p->has_year_day && !(p->has_month && p->has_day)) {
		int first_week = (7 + p->week_start - date(tm->tm_year, 0, 1).tm_wday) % 7;
		tm->tm_yday = first_week + 7 * (p->week - 1) + (7 + tm->tm_wday - p->week_start) % 7;
		p->has_date = p->has_year_day = 1;
	}
	if (!p->has_date)
		return;
	if (p->has_year_day) {
		struct tm day = date(tm->tm_year, 0, tm->tm_yday + 1);
		tm->tm_mon = p->has_month ? tm->tm_mon : day.tm_mon;
		tm->tm_mday = p->has_day ? tm->tm_mday : day.tm_mday;
	}
	struct tm day = date(tm->tm_year, tm->tm_mon, tm->tm_mday);
	tm->tm_wday = p->has_weekday ? tm->tm_wday : day.tm_wday;
	tm->tm_yday = p->has_year_day ? tm->tm_yday : day.tm_yday;
}

char *strptime(const char *restrict text, const char *restrict format, struct tm *restrict tm)
{
	struct parser p = {.text = text, .tm = tm, .century = UNSET, .short_year = UNSET, .afternoon = UNSET, .week = UNSET};
	if (!parse(&p, format))
		return 0;
	complete(&p);
	return (char *)p.text;
}
