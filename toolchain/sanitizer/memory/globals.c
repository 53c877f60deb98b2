/* Each object's constructor lists its variables, which LLVM's pass has given a redzone on the right. */
#include "memory.h"

struct globals *__globals;

static void poison_around(const struct global *g)
{
	size_t whole = round_down(g->size, GRANULE);
	__fill_shadow(g->start + whole, g->size_with_redzone - whole, AROUND_GLOBAL);
	__unpoison(g->start + whole, g->size - whole);
}

void __asan_register_globals(struct global *first, size_t count)
{
	lock_memory();
	struct globals *list = __allocate_record(sizeof *list);
	if (list) {
		*list = (struct globals){__globals, first, count};
		__globals = list;
	}
	unlock_memory();
	for (size_t i = 0; i < count; i++)
		poison_around(&first[i]);
}

/* No object is ever unloaded, so its variables stay checked through the last destructor. */
void __asan_unregister_globals(struct global *first unused, size_t count unused) {}

static bool checks_order(void)
{
	return options.check_initialization_order || options.strict_init_order;
}

/* While one file's constructors run, the variables that still await another's are poisoned. */
void __asan_before_dynamic_init(const char *module)
{
	for (struct globals *list = __globals; list && checks_order(); list = list->next) {
		for (struct global *g = list->first; g < list->first + list->count; g++) {
			if (g->awaits_constructor && g->module != module)
				__fill_shadow(g->start, g->size_with_redzone, NOT_YET_CONSTRUCTED);
			else if (!options.strict_init_order)
				g->awaits_constructor = 0;
		}
	}
}

void __asan_after_dynamic_init(void)
{
	for (struct globals *list = __globals; list && checks_order(); list = list->next) {
		for (struct global *g = list->first; g < list->first + list->count; g++) {
			if (g->awaits_constructor) {
				__unpoison(g->start, g->size);
				poison_around(g);
			}
		}
	}
}
