// A C++ exception that leaves a body of petal_transact rolls the transaction back, and gives its turn back.
#include <petal/petal.h>

#include <cstdio>
#include <cstdlib>
#include <stdexcept>

extern "C" uint64_t commit_turns_taken(petal_db *db);

#define EXPECT(condition) ((condition) ? (void)0 : fail(__LINE__, #condition))

static void fail(int line, const char *condition)
{
    std::fprintf(stderr, "line %d: not true: %s\n", line, condition);
    std::exit(1);
}

struct script {
    petal_db *db;
    int losses; // The attempts that meet a conflict before one throws.
    petal_iter *iterator;
    uint64_t turns_at_throw;
};

static petal_status lose_and_then_throw(petal_txn *txn, void *context, petal_error *error)
{
    script &self = *static_cast<script *>(context);
    EXPECT(petal_txn_get(txn, nullptr, petal_str("contested"), nullptr, error) == PETAL_OK);
    EXPECT(petal_txn_put(txn, nullptr, petal_str("unwanted"), petal_str("x"), error) == PETAL_OK);
    if (self.losses-- > 0)
        return petal_put(self.db, nullptr, petal_str("contested"), petal_str("x"), error);
    EXPECT(petal_txn_iter_new(txn, nullptr, &self.iterator, error) == PETAL_OK);
    self.turns_at_throw = commit_turns_taken(self.db);
    throw std::runtime_error("from the body");
}

static void an_exception_rolls_back_and_gives_the_turn_back(int losses, uint64_t turns)
{
    petal_options options;
    petal_options_init(&options, sizeof options);
    options.create = true;
    script self = {nullptr, losses, nullptr, 0};
    EXPECT(petal_open("store.db", &options, &self.db, nullptr) == PETAL_OK);
    EXPECT(petal_put(self.db, nullptr, petal_str("contested"), petal_str("x"), nullptr) == PETAL_OK);
    try {
        const petal_status status = petal_transact(self.db, nullptr, lose_and_then_throw, &self, nullptr);
        fail(__LINE__, petal_status_name(status));
    } catch (const std::runtime_error &) {
        std::printf("caught after %d losses\n", losses);
    }
    EXPECT(self.turns_at_throw == turns && commit_turns_taken(self.db) == 0);
    EXPECT(petal_get(self.db, nullptr, petal_str("unwanted"), nullptr, nullptr) == PETAL_NOT_FOUND);
    EXPECT(petal_iter_first(self.iterator, nullptr) == PETAL_INVALID);
    petal_iter_free(self.iterator);
    EXPECT(petal_close(self.db, nullptr) == PETAL_OK);
}

int main()
{
    an_exception_rolls_back_and_gives_the_turn_back(2, 1);
    an_exception_rolls_back_and_gives_the_turn_back(1, 0);
    an_exception_rolls_back_and_gives_the_turn_back(0, 0);
}
