/* Sums by key, which each thread keeps for itself until they are added up. */
#ifndef NAVC_EXTRACT_STORE_LEDGER_H
#define NAVC_EXTRACT_STORE_LEDGER_H

#include "common/number.h"
#include "extract/parallel.h"
#include "extract/store/pair_map.h"

enum {
    ACCOUNT_SUMS = 4
};

/* Each user gives the sums their meaning. `low` starts at the highest value, `high` at the lowest.
 */
typedef struct {
    int64_t first, second;
    int64_t sum[ACCOUNT_SUMS];
    int64_t low, high;
} Account;

typedef struct {
    PairMap accounts;
    CachePadding padding;
} LedgerPage;

typedef struct {
    LedgerPage *pages;
    int workers;
} Ledger;

typedef VECTOR(Account) Accounts;

Ledger ledger_new(int workers);

Account *ledger_open(Ledger *ledger, int worker, int64_t first, int64_t second);

static inline Account *ledger_account(Ledger *ledger, int worker, int64_t first, int64_t second)
{
    Account *account =
        pair_map_find(&ledger->pages[worker].accounts, (uint64_t)first, (uint64_t)second);
    return account ? account : ledger_open(ledger, worker, first, second);
}

static inline void account_add(Account *account, int sum, int64_t amount)
{
    account->sum[sum] = number_add(account->sum[sum], amount);
}

static inline void account_cover(Account *account, int64_t low, int64_t high)
{
    account->low = number_min(account->low, low);
    account->high = number_max(account->high, high);
}

/* Adds up the workers' accounts, in the order of their keys, and frees the ledger. The caller frees
 * the items. */
Accounts ledger_close(Ledger *ledger);

#endif
