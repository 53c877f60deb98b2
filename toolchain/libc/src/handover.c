/* The loop that runs a chain of C++ coroutines; see internal/simplify/handover.go. */
typedef void step(void *frame);

static _Thread_local step *just_called, *next;
static _Thread_local void *next_frame;

/* A function that may hand over asks this first: did the loop itself call it? */
int __pnacl_is_driven(step *self)
{
	int driven = just_called == self;
	just_called = 0;
	return driven;
}

void __pnacl_hand_over(int driven, step *function, void *frame)
{
	next = function;
	next_frame = frame;
	while (!driven && next) {
		just_called = next;
		next = 0;
		just_called(next_frame);
	}
}
