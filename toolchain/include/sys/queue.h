/* Lists whose links lie in their elements, as queue(3) describes them: glibc's macros, and the BSDs' _SAFE loops.
   The members have their usual names, since programs use them. Arguments may be evaluated more than once. */
#ifndef _SYS_QUEUE_H_
#define _SYS_QUEUE_H_

#include <stddef.h>

/* What the kinds share. `first`, `next` and `back` name members. A back link is the address of the link that leads here. */
#define __QUEUE_EACH(e, start, step) for ((e) = (start); (e); (e) = (step))
#define __QUEUE_EACH_SAFE(e, start, step, saved) for ((e) = (start); (e) && ((saved) = (step), 1); (e) = (saved))
#define __QUEUE_LINK(place, e, next) \
  do { \
    __typeof__(&(place)) __place = &(place); \
    (e)->next = *__place; \
    *__place = (e); \
  } while (0)
/* Declares __link, the address of the link that leads to e. */
#define __QUEUE_FIND(start, e, next) \
  __typeof__(&(start)) __link = &(start); \
  while (*__link != (e)) __link = &(*__link)->next
/* Puts e at a link. `end` is the back link to change if e becomes the last. */
#define __QUEUE_LINK_BOTH(place, e, next, back, end) \
  do { \
    __typeof__(&(place)) __place = &(place); \
    __typeof__(place) __new = (e); \
    __new->next = *__place; \
    *(__new->next ? &__new->next->back : &(end)) = &__new->next; \
    __new->back = __place; \
    *__place = __new; \
  } while (0)
#define __QUEUE_UNLINK_BOTH(e, next, back, end) \
  do { \
    __typeof__((e)->next) __old = (e); \
    *(__old->next ? &__old->next->back : &(end)) = __old->back; \
    *__old->back = __old->next; \
  } while (0)
#define __QUEUE_LINK_TAILED(place, e, next, end) \
  do { \
    __QUEUE_LINK(place, e, next); \
    if (!(e)->next) (end) = &(e)->next; \
  } while (0)
#define __QUEUE_UNLINK_TAILED(place, next, end) \
  do { \
    __typeof__(&(place)) __place = &(place); \
    if (!(*__place = (*__place)->next)) (end) = __place; \
  } while (0)
#define __QUEUE_RESET(head, first, last) \
  do { \
    (head)->first = NULL; \
    (head)->last = &(head)->first; \
  } while (0)

/* Singly linked lists. */
#define SLIST_HEAD(name, type) struct name { struct type *slh_first; }
#define SLIST_HEAD_INITIALIZER(head) {NULL}
#define SLIST_ENTRY(type) struct { struct type *sle_next; }
#define SLIST_FIRST(head) ((head)->slh_first)
#define SLIST_NEXT(e, field) ((e)->field.sle_next)
#define SLIST_EMPTY(head) (SLIST_FIRST(head) == NULL)
#define SLIST_INIT(head) ((void)(SLIST_FIRST(head) = NULL))
#define SLIST_FOREACH(e, head, field) __QUEUE_EACH(e, SLIST_FIRST(head), SLIST_NEXT(e, field))
#define SLIST_FOREACH_SAFE(e, head, field, saved) __QUEUE_EACH_SAFE(e, SLIST_FIRST(head), SLIST_NEXT(e, field), saved)
#define SLIST_INSERT_HEAD(head, e, field) __QUEUE_LINK(SLIST_FIRST(head), e, field.sle_next)
#define SLIST_INSERT_AFTER(at, e, field) __QUEUE_LINK(SLIST_NEXT(at, field), e, field.sle_next)
#define SLIST_REMOVE_HEAD(head, field) ((void)(SLIST_FIRST(head) = SLIST_FIRST(head)->field.sle_next))
#define SLIST_REMOVE_AFTER(at, field) ((void)(SLIST_NEXT(at, field) = SLIST_NEXT(at, field)->field.sle_next))
#define SLIST_REMOVE(head, e, type, field) \
  do { \
    __QUEUE_FIND(SLIST_FIRST(head), e, field.sle_next); \
    *__link = SLIST_NEXT(*__link, field); \
  } while (0)

/* Doubly linked lists. Their head has no back link, so a dummy takes its place. */
#define LIST_HEAD(name, type) struct name { struct type *lh_first; }
#define LIST_HEAD_INITIALIZER(head) {NULL}
#define LIST_ENTRY(type) struct { struct type *le_next, **le_prev; }
#define LIST_FIRST(head) ((head)->lh_first)
#define LIST_NEXT(e, field) ((e)->field.le_next)
#define LIST_EMPTY(head) (LIST_FIRST(head) == NULL)
#define LIST_INIT(head) ((void)(LIST_FIRST(head) = NULL))
#define LIST_FOREACH(e, head, field) __QUEUE_EACH(e, LIST_FIRST(head), LIST_NEXT(e, field))
#define LIST_FOREACH_SAFE(e, head, field, saved) __QUEUE_EACH_SAFE(e, LIST_FIRST(head), LIST_NEXT(e, field), saved)
#define __LIST_INSERT(place, e, field) \
  do { \
    __typeof__(&(place)) __end; \
    __QUEUE_LINK_BOTH(place, e, field.le_next, field.le_prev, __end); \
  } while (0)
#define LIST_INSERT_HEAD(head, e, field) __LIST_INSERT(LIST_FIRST(head), e, field)
#define LIST_INSERT_AFTER(at, e, field) __LIST_INSERT(LIST_NEXT(at, field), e, field)
#define LIST_INSERT_BEFORE(at, e, field) __LIST_INSERT(*(at)->field.le_prev, e, field)
#define LIST_REMOVE(e, field) \
  do { \
    __typeof__((e)->field.le_prev) __end; \
    __QUEUE_UNLINK_BOTH(e, field.le_next, field.le_prev, __end); \
  } while (0)

/* Singly linked queues. */
#define STAILQ_HEAD(name, type) struct name { struct type *stqh_first, **stqh_last; }
#define STAILQ_HEAD_INITIALIZER(head) {NULL, &(head).stqh_first}
#define STAILQ_ENTRY(type) struct { struct type *stqe_next; }
#define STAILQ_FIRST(head) ((head)->stqh_first)
#define STAILQ_NEXT(e, field) ((e)->field.stqe_next)
#define STAILQ_EMPTY(head) (STAILQ_FIRST(head) == NULL)
#define STAILQ_INIT(head) __QUEUE_RESET(head, stqh_first, stqh_last)
#define STAILQ_FOREACH(e, head, field) __QUEUE_EACH(e, STAILQ_FIRST(head), STAILQ_NEXT(e, field))
#define STAILQ_FOREACH_SAFE(e, head, field, saved) __QUEUE_EACH_SAFE(e, STAILQ_FIRST(head), STAILQ_NEXT(e, field), saved)
#define STAILQ_INSERT_HEAD(head, e, field) __QUEUE_LINK_TAILED(STAILQ_FIRST(head), e, field.stqe_next, (head)->stqh_last)
#define STAILQ_INSERT_TAIL(head, e, field) __QUEUE_LINK_TAILED(*(head)->stqh_last, e, field.stqe_next, (head)->stqh_last)
#define STAILQ_INSERT_AFTER(head, at, e, field) __QUEUE_LINK_TAILED(STAILQ_NEXT(at, field), e, field.stqe_next, (head)->stqh_last)
#define STAILQ_REMOVE_HEAD(head, field) __QUEUE_UNLINK_TAILED(STAILQ_FIRST(head), field.stqe_next, (head)->stqh_last)
#define STAILQ_REMOVE_AFTER(head, at, field) __QUEUE_UNLINK_TAILED(STAILQ_NEXT(at, field), field.stqe_next, (head)->stqh_last)
#define STAILQ_REMOVE(head, e, type, field) \
  do { \
    __QUEUE_FIND(STAILQ_FIRST(head), e, field.stqe_next); \
    __QUEUE_UNLINK_TAILED(*__link, field.stqe_next, (head)->stqh_last); \
  } while (0)
#define STAILQ_CONCAT(head, other) \
  do { \
    if (STAILQ_EMPTY(other)) break; \
    *(head)->stqh_last = STAILQ_FIRST(other); \
    (head)->stqh_last = (other)->stqh_last; \
    STAILQ_INIT(other); \
  } while (0)
#define STAILQ_LAST(head, type, field) \
  (STAILQ_EMPTY(head) ? NULL : (struct type *)(void *)((char *)(head)->stqh_last - offsetof(struct type, field)))

/* The same, by NetBSD's name. */
#define SIMPLEQ_HEAD(name, type) struct name { struct type *sqh_first, **sqh_last; }
#define SIMPLEQ_HEAD_INITIALIZER(head) {NULL, &(head).sqh_first}
#define SIMPLEQ_ENTRY(type) struct { struct type *sqe_next; }
#define SIMPLEQ_FIRST(head) ((head)->sqh_first)
#define SIMPLEQ_NEXT(e, field) ((e)->field.sqe_next)
#define SIMPLEQ_EMPTY(head) (SIMPLEQ_FIRST(head) == NULL)
#define SIMPLEQ_INIT(head) __QUEUE_RESET(head, sqh_first, sqh_last)
#define SIMPLEQ_FOREACH(e, head, field) __QUEUE_EACH(e, SIMPLEQ_FIRST(head), SIMPLEQ_NEXT(e, field))
#define SIMPLEQ_FOREACH_SAFE(e, head, field, saved) __QUEUE_EACH_SAFE(e, SIMPLEQ_FIRST(head), SIMPLEQ_NEXT(e, field), saved)
#define SIMPLEQ_INSERT_HEAD(head, e, field) __QUEUE_LINK_TAILED(SIMPLEQ_FIRST(head), e, field.sqe_next, (head)->sqh_last)
#define SIMPLEQ_INSERT_TAIL(head, e, field) __QUEUE_LINK_TAILED(*(head)->sqh_last, e, field.sqe_next, (head)->sqh_last)
#define SIMPLEQ_INSERT_AFTER(head, at, e, field) __QUEUE_LINK_TAILED(SIMPLEQ_NEXT(at, field), e, field.sqe_next, (head)->sqh_last)
#define SIMPLEQ_REMOVE_HEAD(head, field) __QUEUE_UNLINK_TAILED(SIMPLEQ_FIRST(head), field.sqe_next, (head)->sqh_last)
#define SIMPLEQ_REMOVE_AFTER(head, at, field) __QUEUE_UNLINK_TAILED(SIMPLEQ_NEXT(at, field), field.sqe_next, (head)->sqh_last)
#define SIMPLEQ_REMOVE(head, e, type, field) \
  do { \
    __QUEUE_FIND(SIMPLEQ_FIRST(head), e, field.sqe_next); \
    __QUEUE_UNLINK_TAILED(*__link, field.sqe_next, (head)->sqh_last); \
  } while (0)
#define SIMPLEQ_CONCAT(head, other) \
  do { \
    if (SIMPLEQ_EMPTY(other)) break; \
    *(head)->sqh_last = SIMPLEQ_FIRST(other); \
    (head)->sqh_last = (other)->sqh_last; \
    SIMPLEQ_INIT(other); \
  } while (0)

/* Doubly linked queues. An entry has the layout of a head, so a back link leads to the one before it. */
#define TAILQ_HEAD(name, type) struct name { struct type *tqh_first, **tqh_last; }
#define TAILQ_HEAD_INITIALIZER(head) {NULL, &(head).tqh_first}
#define TAILQ_ENTRY(type) struct { struct type *tqe_next, **tqe_prev; }
#define TAILQ_FIRST(head) ((head)->tqh_first)
#define TAILQ_NEXT(e, field) ((e)->field.tqe_next)
#define __TAILQ_OWNER(link) (*((__typeof__(link) *)(void *)(link))[1])
#define TAILQ_LAST(head, name) __TAILQ_OWNER((head)->tqh_last)
#define TAILQ_PREV(e, name, field) __TAILQ_OWNER((e)->field.tqe_prev)
#define TAILQ_EMPTY(head) (TAILQ_FIRST(head) == NULL)
#define TAILQ_INIT(head) __QUEUE_RESET(head, tqh_first, tqh_last)
#define TAILQ_FOREACH(e, head, field) __QUEUE_EACH(e, TAILQ_FIRST(head), TAILQ_NEXT(e, field))
#define TAILQ_FOREACH_SAFE(e, head, field, saved) __QUEUE_EACH_SAFE(e, TAILQ_FIRST(head), TAILQ_NEXT(e, field), saved)
#define TAILQ_FOREACH_REVERSE(e, head, name, field) __QUEUE_EACH(e, TAILQ_LAST(head, name), TAILQ_PREV(e, name, field))
#define TAILQ_FOREACH_REVERSE_SAFE(e, head, name, field, saved) \
  __QUEUE_EACH_SAFE(e, TAILQ_LAST(head, name), TAILQ_PREV(e, name, field), saved)
#define __TAILQ_INSERT(place, e, field, end) __QUEUE_LINK_BOTH(place, e, field.tqe_next, field.tqe_prev, end)
#define TAILQ_INSERT_HEAD(head, e, field) __TAILQ_INSERT(TAILQ_FIRST(head), e, field, (head)->tqh_last)
#define TAILQ_INSERT_TAIL(head, e, field) __TAILQ_INSERT(*(head)->tqh_last, e, field, (head)->tqh_last)
#define TAILQ_INSERT_AFTER(head, at, e, field) __TAILQ_INSERT(TAILQ_NEXT(at, field), e, field, (head)->tqh_last)
#define TAILQ_INSERT_BEFORE(at, e, field) __TAILQ_INSERT(*(at)->field.tqe_prev, e, field, (at)->field.tqe_prev)
#define TAILQ_REMOVE(head, e, field) __QUEUE_UNLINK_BOTH(e, field.tqe_next, field.tqe_prev, (head)->tqh_last)
#define TAILQ_CONCAT(head, other, field) \
  do { \
    if (TAILQ_EMPTY(other)) break; \
    *(head)->tqh_last = TAILQ_FIRST(other); \
    TAILQ_FIRST(other)->field.tqe_prev = (head)->tqh_last; \
    (head)->tqh_last = (other)->tqh_last; \
    TAILQ_INIT(other); \
  } while (0)

/* Rings, which pass through their head. */
#define CIRCLEQ_HEAD(name, type) struct name { struct type *cqh_first, *cqh_last; }
#define __CIRCLEQ_END(head) ((__typeof__((head)->cqh_first))(void *)(head))
#define CIRCLEQ_HEAD_INITIALIZER(head) {__CIRCLEQ_END(&(head)), __CIRCLEQ_END(&(head))}
#define CIRCLEQ_ENTRY(type) struct { struct type *cqe_next, *cqe_prev; }
#define CIRCLEQ_FIRST(head) ((head)->cqh_first)
#define CIRCLEQ_LAST(head) ((head)->cqh_last)
#define CIRCLEQ_NEXT(e, field) ((e)->field.cqe_next)
#define CIRCLEQ_PREV(e, field) ((e)->field.cqe_prev)
#define CIRCLEQ_EMPTY(head) (CIRCLEQ_FIRST(head) == __CIRCLEQ_END(head))
#define CIRCLEQ_INIT(head) ((void)(CIRCLEQ_FIRST(head) = CIRCLEQ_LAST(head) = __CIRCLEQ_END(head)))
#define CIRCLEQ_LOOP_NEXT(head, e, field) (CIRCLEQ_NEXT(e, field) == __CIRCLEQ_END(head) ? CIRCLEQ_FIRST(head) : CIRCLEQ_NEXT(e, field))
#define CIRCLEQ_LOOP_PREV(head, e, field) (CIRCLEQ_PREV(e, field) == __CIRCLEQ_END(head) ? CIRCLEQ_LAST(head) : CIRCLEQ_PREV(e, field))
#define CIRCLEQ_FOREACH(e, head, field) for ((e) = CIRCLEQ_FIRST(head); (e) != __CIRCLEQ_END(head); (e) = CIRCLEQ_NEXT(e, field))
#define CIRCLEQ_FOREACH_REVERSE(e, head, field) for ((e) = CIRCLEQ_LAST(head); (e) != __CIRCLEQ_END(head); (e) = CIRCLEQ_PREV(e, field))
/* Makes a and b neighbours. Either may be the head. */
#define __CIRCLEQ_JOIN(head, a, b, field) \
  do { \
    __typeof__(CIRCLEQ_FIRST(head)) __a = (a), __b = (b); \
    *(__a == __CIRCLEQ_END(head) ? &CIRCLEQ_FIRST(head) : &CIRCLEQ_NEXT(__a, field)) = __b; \
    *(__b == __CIRCLEQ_END(head) ? &CIRCLEQ_LAST(head) : &CIRCLEQ_PREV(__b, field)) = __a; \
  } while (0)
#define __CIRCLEQ_INSERT(head, a, e, b, field) \
  do { \
    __typeof__(CIRCLEQ_FIRST(head)) __before = (a), __new = (e), __after = (b); \
    __CIRCLEQ_JOIN(head, __before, __new, field); \
    __CIRCLEQ_JOIN(head, __new, __after, field); \
  } while (0)
#define CIRCLEQ_INSERT_HEAD(head, e, field) __CIRCLEQ_INSERT(head, __CIRCLEQ_END(head), e, CIRCLEQ_FIRST(head), field)
#define CIRCLEQ_INSERT_TAIL(head, e, field) __CIRCLEQ_INSERT(head, CIRCLEQ_LAST(head), e, __CIRCLEQ_END(head), field)
#define CIRCLEQ_INSERT_AFTER(head, at, e, field) __CIRCLEQ_INSERT(head, at, e, CIRCLEQ_NEXT(at, field), field)
#define CIRCLEQ_INSERT_BEFORE(head, at, e, field) __CIRCLEQ_INSERT(head, CIRCLEQ_PREV(at, field), e, at, field)
#define CIRCLEQ_REMOVE(head, e, field) __CIRCLEQ_JOIN(head, CIRCLEQ_PREV(e, field), CIRCLEQ_NEXT(e, field), field)

#endif
