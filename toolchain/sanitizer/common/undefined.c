/* The handlers that -fsanitize=undefined calls when a check fails. Each place is reported once. */
#include "pages.h"
#include "values.h"

struct location {
	const char *file;
	unsigned line, column;
};

enum { REPORTED = -1u }; /* in the place of a column */

struct report {
	struct backtrace trace;
	bool is_fatal;
	const char *error_type; /* for the summary */
	char position[PATH_MAX + 32];
};

static void write_position(char *text, size_t size, struct location at)
{
	if (!at.file)
		snprintf(text, size, "<unknown>");
	else if (at.column && at.column != REPORTED)
		snprintf(text, size, "%s:%u:%u", __shown_path(at.file), at.line, at.column);
	else
		snprintf(text, size, "%s:%u", __shown_path(at.file), at.line);
}

/* Most errors go by the name of their check. */
static const char *error_type_of(const char *check)
{
	static const char *const types[][2] = {
		{"alignment", "misaligned-pointer-use"}, {"bool", "invalid-bool-load"}, {"bounds", "out-of-bounds-index"},
		{"builtin", "invalid-builtin-use"}, {"enum", "invalid-enum-load"}, {"local-bounds", "local-out-of-bounds"},
		{"nonnull-attribute", "invalid-null-argument"}, {"null", "null-pointer-use"}, {"nullability-arg", "invalid-null-argument"},
		{"nullability-assign", "null-pointer-use"}, {"nullability-return", "invalid-null-return"},
		{"object-size", "insufficient-object-size"}, {"return", "missing-return"}, {"returns-nonnull-attribute", "invalid-null-return"},
		{"shift-base", "invalid-shift-base"}, {"shift-exponent", "invalid-shift-exponent"}, {"unreachable", "unreachable-call"},
		{"vla-bound", "non-positive-vla-index"}};
	for (size_t i = 0; i < COUNT(types); i++)
		if (!strcmp(check, types[i][0]))
			return types[i][1];
	return check;
}

/* Returns false if there is nothing to say. The check is named as in -fsanitize=. */
static bool begin(struct report *r, struct location *where, const char *check)
{
	__begin_report();
	struct location at = *where;
	bool is_silent = at.column == REPORTED || __suppress_name(UBSAN, check, at.file ?: "") ||
			 __suppress_places(UBSAN, check, r->trace.places, MIN(r->trace.count, 1)) ||
			 (options.silence_unsigned_overflow && !strcmp(check, "unsigned-integer-overflow"));
	where->column = REPORTED;
	if (is_silent && !r->is_fatal) {
		__end_report();
		return false;
	}
	r->error_type = error_type_of(check);
	if (!at.file && r->trace.count)
		__summarize_place(r->trace.places[0], r->position, sizeof r->position);
	else
		write_position(r->position, sizeof r->position, at);
	return true;
}

weak void __ubsan_on_report(void);

static void end(struct report *r)
{
	if (__ubsan_on_report)
		__ubsan_on_report();
	if (options.print_stacktrace)
		__report_backtrace(r->trace.places, r->trace.count);
	__report_summary("UndefinedBehaviorSanitizer: %s %s ", options.report_error_type ? r->error_type : "undefined-behavior", r->position);
	if (r->is_fatal || options.halt_on_error[UBSAN])
		__sanitizer_die(1);
	__end_report();
}

#define SAY(format, ...) __report("%s: runtime error: " format "\n", r->position __VA_OPT__(, ) __VA_ARGS__)

#define REPORT(where, check, ...)              \
	do {                                   \
		if (begin(r, where, check)) {  \
			SAY(__VA_ARGS__);      \
			end(r);                \
		}                              \
	} while (0)

static void note(struct location at, const char *text)
{
	char position[PATH_MAX + 32];
	write_position(position, sizeof position, at);
	if (at.file)
		__report("%s: note: %s\n", position, text);
}

static bool is_readable(uintptr_t address)
{
	if (address < __heap_start)
		return address >= PAGE_SIZE;
	if (address < ARGUMENTS_START)
		return __pages[address / PAGE_SIZE] & PROT_READ && is_anonymous(address / PAGE_SIZE);
	return address >= MEMORY_END - MAIN_STACK_SIZE && address < MEMORY_END;
}

/* Shows the bytes around an address, with a caret under it. */
static void note_memory(uintptr_t address, const char *text)
{
	enum { BEFORE = 4, SHOWN = 32 };
	uintptr_t start = address - BEFORE;
	__report("0x%08zx: note: %s\n", address, text);
	if (!is_readable(start) || !is_readable(start + SHOWN - 1)) {
		__report("<memory cannot be printed>\n");
		return;
	}
	char bytes[SHOWN * 4 + 1];
	int length = 0, caret = 0;
	for (uintptr_t at = start; at < start + SHOWN; at++) {
		length += sprintf(bytes + length, "%s%02x", at % 8 ? " " : "  ", *(const unsigned char *)at);
		if (at == address)
			caret = length - 2;
	}
	__report("%s\n%*s^ \n", bytes, caret, "");
}

/* A loop may fail one check millions of times, so a place that was reported costs one test. */
#define ENTRY(name, fatal, where, ...)                                      \
	do {                                                                \
		if (!fatal && (where)->column == REPORTED)                  \
			return;                                             \
		struct report report;                                       \
		report.is_fatal = fatal;                                    \
		capture(&report.trace, MOST_FRAMES, 1);                     \
		name(&report, __VA_ARGS__);                                 \
	} while (0)

#define EXPAND(...) __VA_ARGS__

/* Defines both entry points of a check, and starts the function that they share. */
#define HANDLER(name, where, parameters, arguments)                                                             \
	static void name(struct report *r, EXPAND parameters);                                                  \
	noinline void __ubsan_handle_##name parameters { ENTRY(name, false, where, EXPAND arguments); }         \
	noinline void __ubsan_handle_##name##_abort parameters { ENTRY(name, true, where, EXPAND arguments); }  \
	static void name(struct report *r, EXPAND parameters)

struct typed {
	struct location at;
	const struct type *type;
};

struct two_types {
	struct location at;
	const struct type *first, *second;
};

struct access {
	struct location at;
	const struct type *type;
	unsigned char alignment_log, kind;
};

HANDLER(type_mismatch_v1, &d->at, (struct access * d, value pointer), (d, pointer))
{
	enum { NONNULL_BINDING = 10 };
	static const char *const kinds[] = {
		"load of", "store to", "reference binding to", "member access within", "member call on", "constructor call on",
		"downcast of", "downcast of", "upcast of", "cast to virtual base of", "_Nonnull binding to", "dynamic operation on"};
	const char *kind = d->kind < COUNT(kinds) ? kinds[d->kind] : "use of";
	size_t alignment = (size_t)1 << d->alignment_log;
	if (!pointer) {
		REPORT(&d->at, d->kind == NONNULL_BINDING ? "nullability-assign" : "null", "%s null pointer of type %s", kind, d->type->name);
	} else if (begin(r, &d->at, pointer % alignment ? "alignment" : "object-size")) {
		if (pointer % alignment)
			SAY("%s misaligned address 0x%08zx for type %s, which requires %zu byte alignment", kind, pointer, d->type->name, alignment);
		else
			SAY("%s address 0x%08zx with insufficient space for an object of type %s", kind, pointer, d->type->name);
		note_memory(pointer, "pointer points here");
		end(r);
	}
}

struct assumption {
	struct location at, assumed;
	const struct type *type;
};

HANDLER(alignment_assumption, &d->at, (struct assumption * d, value pointer, value alignment, value offset), (d, pointer, alignment, offset))
{
	if (!begin(r, &d->at, "alignment"))
		return;
	r->error_type = "alignment-assumption";
	if (offset)
		SAY("assumption of %zu byte alignment (with offset of %zu byte) for pointer of type %s failed", alignment, offset, d->type->name);
	else
		SAY("assumption of %zu byte alignment for pointer of type %s failed", alignment, d->type->name);
	note(d->assumed, "alignment assumption was specified here");
	char text[96];
	value real = pointer - offset;
	snprintf(text, sizeof text, "%saddress is %zu aligned, misalignment offset is %zu bytes", offset ? "offset " : "", real & -real,
		 real & (alignment - 1));
	note_memory(real, text);
	end(r);
}

static const char *overflow_check(const struct type *type)
{
	return is_signed(type) ? "signed-integer-overflow" : "unsigned-integer-overflow";
}

static void overflow(struct report *r, struct typed *d, value left, char operator, value right)
{
	REPORT(&d->at, overflow_check(d->type), "%ssigned integer overflow: %s %c %s cannot be represented in type %s",
	       is_signed(d->type) ? "" : "un", SHOW(d->type, left), operator, SHOW(d->type, right), d->type->name);
}

HANDLER(add_overflow, &d->at, (struct typed * d, value left, value right), (d, left, right)) { overflow(r, d, left, '+', right); }
HANDLER(sub_overflow, &d->at, (struct typed * d, value left, value right), (d, left, right)) { overflow(r, d, left, '-', right); }
HANDLER(mul_overflow, &d->at, (struct typed * d, value left, value right), (d, left, right)) { overflow(r, d, left, '*', right); }

HANDLER(negate_overflow, &d->at, (struct typed * d, value v), (d, v))
{
	REPORT(&d->at, overflow_check(d->type), "negation of %s cannot be represented in type %s%s", SHOW(d->type, v), d->type->name,
	       is_signed(d->type) ? "; cast to an unsigned type to negate this value to itself" : "");
}

HANDLER(divrem_overflow, &d->at, (struct typed * d, value left, value right), (d, left, right))
{
	if (is_negative(d->type, right))
		REPORT(&d->at, "signed-integer-overflow", "division of %s by -1 cannot be represented in type %s", SHOW(d->type, left), d->type->name);
	else
		REPORT(&d->at, d->type->kind == FLOATING ? "float-divide-by-zero" : "integer-divide-by-zero", "division by zero");
}

HANDLER(shift_out_of_bounds, &d->at, (struct two_types * d, value left, value right), (d, left, right))
{
	if (is_negative(d->second, right))
		REPORT(&d->at, "shift-exponent", "shift exponent %s is negative", SHOW(d->second, right));
	else if ((unsigned __int128)integer_of(d->second, right) >= width_of(d->first))
		REPORT(&d->at, "shift-exponent", "shift exponent %s is too large for %u-bit type %s", SHOW(d->second, right),
		       width_of(d->first), d->first->name);
	else if (is_negative(d->first, left))
		REPORT(&d->at, "shift-base", "left shift of negative value %s", SHOW(d->first, left));
	else
		REPORT(&d->at, "shift-base", "left shift of %s by %s places cannot be represented in type %s", SHOW(d->first, left),
		       SHOW(d->second, right), d->first->name);
}

HANDLER(out_of_bounds, &d->at, (struct two_types * d, value index), (d, index))
{
	REPORT(&d->at, "bounds", "index %s out of bounds for type %s", SHOW(d->second, index), d->first->name);
}

static void local_out_of_bounds(struct report *r, struct location *at)
{
	REPORT(at, "local-bounds", "access out of bounds");
}

noinline void __ubsan_handle_local_out_of_bounds(void)
{
	struct location nowhere = {0};
	ENTRY(local_out_of_bounds, false, &nowhere, &nowhere);
}

noinline void __ubsan_handle_local_out_of_bounds_abort(void)
{
	struct location nowhere = {0};
	ENTRY(local_out_of_bounds, true, &nowhere, &nowhere);
}

static void dead_end(struct report *r, struct location *at, const char *check, const char *text)
{
	REPORT(at, check, "execution reached %s", text);
}

noinline void __ubsan_handle_builtin_unreachable(struct location *at)
{
	ENTRY(dead_end, true, at, at, "unreachable", "an unreachable program point");
}

noinline void __ubsan_handle_missing_return(struct location *at)
{
	ENTRY(dead_end, true, at, at, "return", "the end of a value-returning function without returning a value");
}

HANDLER(vla_bound_not_positive, &d->at, (struct typed * d, value bound), (d, bound))
{
	REPORT(&d->at, "vla-bound", "variable length array bound evaluates to non-positive value %s", SHOW(d->type, bound));
}

HANDLER(float_cast_overflow, &d->at, (struct two_types * d, value from), (d, from))
{
	REPORT(&d->at, "float-cast-overflow", "%s is outside the range of representable values of type %s", SHOW(d->first, from), d->second->name);
}

HANDLER(load_invalid_value, &d->at, (struct typed * d, value v), (d, v))
{
	bool is_bool = !strcmp(d->type->name, "'bool'") || !strcmp(d->type->name, "'_Bool'");
	REPORT(&d->at, is_bool ? "bool" : "enum", "load of value %s, which is not a valid value for type %s", SHOW(d->type, v), d->type->name);
}

struct conversion {
	struct location at;
	const struct type *from, *to;
	unsigned char kind;
	unsigned bitfield_width;
};

HANDLER(implicit_conversion, &d->at, (struct conversion * d, value from, value to), (d, from, to))
{
	enum { SIGN_CHANGE = 3 };
	const char *check = d->kind == SIGN_CHANGE		     ? "implicit-integer-sign-change"
			    : is_signed(d->from) || is_signed(d->to) ? "implicit-signed-integer-truncation"
								     : "implicit-unsigned-integer-truncation";
	REPORT(&d->at, check, "implicit conversion from type %s of value %s (%u-bit, %ssigned) to type %s changed the value to %s (%u-bit%s, %ssigned)",
	       d->from->name, SHOW(d->from, from), width_of(d->from), is_signed(d->from) ? "" : "un", d->to->name, SHOW(d->to, to),
	       d->bitfield_width ?: width_of(d->to), d->bitfield_width ? " bitfield" : "", is_signed(d->to) ? "" : "un");
}

struct builtin {
	struct location at;
	enum : unsigned char { CTZ, CLZ, ASSUME } kind;
};

HANDLER(invalid_builtin, &d->at, (struct builtin * d), (d))
{
	if (d->kind == ASSUME)
		REPORT(&d->at, "builtin", "assumption is violated during execution");
	else
		REPORT(&d->at, "builtin", "passing zero to __builtin_%s(), which is not a valid argument", d->kind == CTZ ? "ctz" : "clz");
}

static void null_returned(struct report *r, struct location *at, const char *check, struct location promise, const char *text)
{
	if (!begin(r, at, check))
		return;
	SAY("null pointer returned from function declared to never return null");
	note(promise, text);
	end(r);
}

HANDLER(nonnull_return_v1, at, (struct location * promise, struct location *at), (promise, at))
{
	null_returned(r, at, "returns-nonnull-attribute", *promise, "returns_nonnull attribute specified here");
}

HANDLER(nullability_return_v1, at, (struct location * promise, struct location *at), (promise, at))
{
	null_returned(r, at, "nullability-return", *promise, "_Nonnull return type annotation specified here");
}

struct argument {
	struct location at, promise;
	int number;
};

static void null_passed(struct report *r, struct argument *d, const char *check, const char *text)
{
	if (!begin(r, &d->at, check))
		return;
	SAY("null pointer passed as argument %d, which is declared to never be null", d->number);
	note(d->promise, text);
	end(r);
}

HANDLER(nonnull_arg, &d->at, (struct argument * d), (d)) { null_passed(r, d, "nonnull-attribute", "nonnull attribute specified here"); }
HANDLER(nullability_arg, &d->at, (struct argument * d), (d)) { null_passed(r, d, "nullability-arg", "_Nonnull type annotation specified here"); }

HANDLER(pointer_overflow, at, (struct location * at, value base, value result), (at, base, result))
{
	if (!begin(r, at, "pointer-overflow"))
		return;
	if (!base || !result)
		r->error_type = base ? "nullptr-after-nonzero-offset" : result ? "nullptr-with-nonzero-offset" : "nullptr-with-offset";
	if (!base && !result)
		SAY("applying zero offset to null pointer");
	else if (!base)
		SAY("applying non-zero offset %zu to null pointer", result);
	else if (!result)
		SAY("applying non-zero offset to non-null pointer 0x%08zx produced null pointer", base);
	else if ((intptr_t)(base ^ result) < 0)
		SAY("pointer index expression with base 0x%08zx overflowed to 0x%08zx", base, result);
	else if (base > result)
		SAY("addition of unsigned offset to 0x%08zx overflowed to 0x%08zx", base, result);
	else
		SAY("subtraction of unsigned offset from 0x%08zx overflowed to 0x%08zx", base, result);
	end(r);
}
