/*
 * An intrusive, circular, doubly linked list: an element joins and leaves in constant time, with no
 * allocation. A zeroed Link is in no list; a List needs list_init() and must not move afterwards.
 */
#pragma once

#include <assert.h>
#include <stdbool.h>
#include <stddef.h>

typedef struct Link {
    struct Link *next;
    struct Link *previous;
} Link;

typedef struct {
    Link ends;
} List;

static inline void list_init(List *list)
{
    list->ends = (Link){&list->ends, &list->ends};
}

static inline bool list_is_empty(const List *list)
{
    return list->ends.next == &list->ends;
}

/* It walks the list. */
static inline size_t list_length(const List *list)
{
    size_t length = 0;
    for (const Link *link = list->ends.next; link != &list->ends; link = link->next) {
        length++;
    }
    return length;
}

static inline bool link_is_listed(const Link *link)
{
    return link->next != NULL;
}

/* Takes `link` out of its list, if it is in one. */
static inline void link_remove(Link *link)
{
    if (link_is_listed(link)) {
        link->next->previous = link->previous;
        link->previous->next = link->next;
        *link = (Link){NULL, NULL};
    }
}

/* Puts `link` just before `next`, taking it out of any list that it is in. */
static inline void link_insert_before(Link *next, Link *link)
{
    link_remove(link);
    assert(next->previous != NULL);
    *link = (Link){next, next->previous};
    next->previous->next = link;
    next->previous = link;
}

/* Puts `link` last, taking it out of any list that it is in. */
static inline void list_append(List *list, Link *link)
{
    link_insert_before(&list->ends, link);
}

/* Puts `link` first, taking it out of any list that it is in. */
static inline void list_prepend(List *list, Link *link)
{
    link_remove(link);
    link_insert_before(list->ends.next, link);
}

/* The element that holds `link` at `offset`; NULL at the list's end. Use the macros below. */
static inline void *list_element(const List *list, Link *link, size_t offset)
{
    return link == &list->ends ? NULL : (char *)link - offset;
}

/* The first element, a `Type` linked through `member`, or NULL. */
#define list_first(list, Type, member) \
    ((Type *)list_element((list), (list)->ends.next, offsetof(Type, member)))

/* The element after `item`, or NULL. */
#define list_next(list, item, Type, member) \
    ((Type *)list_element((list), (item)->member.next, offsetof(Type, member)))

/* The same two from the back. */
#define list_last(list, Type, member) \
    ((Type *)list_element((list), (list)->ends.previous, offsetof(Type, member)))
#define list_previous(list, item, Type, member) \
    ((Type *)list_element((list), (item)->member.previous, offsetof(Type, member)))

/* Visits each element as `item`. The body may remove or free `item`, but no other element. */
/* NOLINTBEGIN(bugprone-macro-parentheses): Type and item are a type and a name */
#define list_for_each(list, Type, member, item)                                     \
    for (Type *item = list_first(list, Type, member), *item##_next = NULL;          \
         item != NULL && (item##_next = list_next(list, item, Type, member), true); \
         item = item##_next)
/* NOLINTEND(bugprone-macro-parentheses) */
