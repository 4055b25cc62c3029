/*
 * The books: what each application, user and queue holds and asks for. Nothing else changes those
 * amounts. Each entry also moves its claim to its new place in the order.
 */
#pragma once

#include "sched/engine/member.h"

typedef enum {
    HELD_BY_CONTAINER,
    HELD_BY_RESERVATION,
} Holding;

void ledger_charge(Claim *claim, const Resource *size, Holding holding);
void ledger_refund(Claim *claim, const Resource *size, Holding holding);

/* `count` more containers of `size` are asked for, or fewer. The caller updates the order. */
void ledger_count_pending(Claim *claim, const Resource *size, int64_t count);

/* To be called when the application's stage has changed, or its master has come or gone. */
void ledger_note_master(SchedApp *member);

/* Sets member->master_claim. */
void ledger_move_master(SchedApp *member, Claim *claim);

/* To be called when the application's stage has changed. */
void ledger_note_asking(SchedApp *member);

/* To be called when the size of the partition has changed. */
void ledger_weigh_user(UserShare *user);
