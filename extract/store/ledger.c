#include "extract/store/ledger.h"

Ledger ledger_new(int workers)
{
    return (Ledger){memory_new((size_t)workers, sizeof(LedgerPage)), workers};
}

Account *ledger_open(Ledger *ledger, int worker, int64_t first, int64_t second)
{
    Account *account = pair_map_add(&ledger->pages[worker].accounts, (uint64_t)first,
                                    (uint64_t)second, sizeof *account);
    *account = (Account){.first = first, .second = second, .low = INT64_MAX, .high = INT64_MIN};
    return account;
}

static int compare_accounts(const void *left, const void *right)
{
    const Account *a = left;
    const Account *b = right;
    return a->first != b->first ? COMPARE(a->first, b->first) : COMPARE(a->second, b->second);
}

Accounts ledger_close(Ledger *ledger)
{
    for (int w = 1; w < ledger->workers; w++) {
        PairMap *page = &ledger->pages[w].accounts;
        for (size_t i = 0; i < page->objects.count; i++) {
            const Account *from = page->objects.items[i];
            Account *into = ledger_account(ledger, 0, from->first, from->second);
            for (int sum = 0; sum < ACCOUNT_SUMS; sum++)
                account_add(into, sum, from->sum[sum]);
            account_cover(into, from->low, from->high);
        }
        pair_map_free(page);
    }
    Accounts accounts = {0};
    PairMap *total = &ledger->pages->accounts;
    for (size_t i = 0; i < total->objects.count; i++)
        VECTOR_PUSH(&accounts, *(const Account *)total->objects.items[i]);
    VECTOR_SORT(&accounts, compare_accounts);
    pair_map_free(total);
    free(ledger->pages);
    *ledger = (Ledger){0};
    return accounts;
}
