/*
 * `weft usage`: `ledger` does the sums, which cli/usage.c prints.
 */
#pragma once
