// SPDX-License-Identifier: BSD-3-Clause

// The guest driver's records, sent to the device, against Boost.ICL.

#include "tests/model/moneta_rig.hh"

#include <numeric>

#include <boost/icl/interval_map.hpp>

namespace vbasim::test::permission_oracle_test
{

constexpr std::uint32_t Blocks = 3000;

/// Maps blocks to a grant's number, times two, plus one if it is writable. An
/// owner that merges has one number, so that ICL joins what it is given.
using Oracle = boost::icl::interval_map<std::uint32_t, std::uint64_t>;
using Record = std::tuple<std::uint32_t, std::uint32_t, bool>;

Oracle::interval_type
blocks(std::uint32_t first, std::uint32_t last)
{
    return Oracle::interval_type::closed(first, last);
}

std::vector<Record>
recordsOf(const Oracle &oracle)
{
    std::vector<Record> records;
    for (const auto &[range, value] : oracle)
        records.emplace_back(boost::icl::first(range), boost::icl::last(range),
                             value % 2 == 1);
    return records;
}

/// Lists a subtree in order, checks its colours, and returns its black height.
unsigned
walk(MonetaRig &rig, std::uint32_t index, bool mustBeBlack,
     std::vector<Record> &records)
{
    if (index == 0)
        return 0;
    const vba_moneta_entry entry = rig.entry(index);
    const bool red = (entry.flags & VBA_MONETA_RED) != 0;
    EXPECT_FALSE(red && mustBeBlack);
    const unsigned left = walk(rig, entry.left, red, records);
    records.emplace_back(entry.first, entry.last,
                         (entry.flags & VBA_MONETA_WRITABLE) != 0);
    EXPECT_EQ(walk(rig, entry.right, red, records), left);
    return left + (red ? 0 : 1);
}

std::vector<Record>
recordsOf(MonetaRig &rig, std::uint32_t channel)
{
    std::vector<Record> records;
    walk(rig, rig.root(channel), true, records);
    return records;
}

bool
allows(const Oracle &oracle, std::uint32_t first, std::uint32_t last,
       bool write)
{
    const auto found = oracle.find(first);
    return found != oracle.end() && boost::icl::last(found->first) >= last &&
           (!write || found->second % 2 == 1);
}

class Game
{
  public:
    Game(unsigned seed, std::uint64_t entries)
        : rig({{"moneta.table_entries", entries}}), random(seed)
    {
        for (unsigned i = 0; i < owners.size(); ++i)
            owners[i] = {i % 2, 0, i / 2 % 2 == 0, i < 4};
    }

    void step()
    {
        const unsigned who = random() % owners.size();
        const std::uint32_t first = random() % (Blocks / 4) * 4;
        const std::uint32_t last =
            first + (random() % 16 == 0 ? random() % 40 : 3);
        const unsigned choice = random() % 400;
        const std::uint64_t evictions = rig.channels.records().evictions;
        if (choice == 0)
            disown(who);
        else if (choice < 40)
            withdraw(owners[who].channel, first + 1, last + 1);
        else
            grant(who, first, last);
        compare(rig.channels.records().evictions - evictions);
        if (choice >= 40)
            probe(owners[who].channel, first, last, owners[who].writable,
                  true);
        for (int i = 0; i < 2; ++i) {
            const std::uint32_t block = first + random() % 12;
            probe(i, block, block + random() % 3, random() % 2 == 0, false);
        }
    }

    MonetaRig rig;

  private:
    void grant(unsigned who, std::uint32_t first, std::uint32_t last)
    {
        vba_owner &owner = owners[who];
        Oracle &oracle = oracles[owner.channel];
        const std::uint64_t number =
            who + owners.size() * (owner.merges ? 1 : ++grants + 1);
        rig.grant(owner, first, last);
        if (!allows(oracle, first, last, owner.writable))
            oracle.set({blocks(first, last), number * 2 + owner.writable});
    }

    void withdraw(std::uint32_t channel, std::uint32_t first,
                  std::uint32_t last)
    {
        rig.finish(rig.channels.withdraw(channel, first, last));
        oracles[channel].erase(blocks(first, last));
    }

    void disown(unsigned who)
    {
        rig.finish(rig.channels.disown(owners[who]));
        Oracle &oracle = oracles[owners[who].channel];
        for (const auto &[range, value] : Oracle(oracle)) {
            if (value / 2 % owners.size() == who)
                oracle.erase(range);
        }
    }

    /// The device has the oracle's records, less as many as were evicted.
    void compare(std::uint64_t evictions)
    {
        std::uint64_t missing = 0;
        std::uint64_t held = 0;
        for (std::uint32_t channel = 0; channel < 2; ++channel) {
            const std::vector<Record> found = recordsOf(rig, channel);
            for (const Record &record : recordsOf(oracles[channel])) {
                if (std::ranges::binary_search(found, record))
                    continue;
                ++missing;
                oracles[channel].erase(
                    blocks(std::get<0>(record), std::get<1>(record)));
            }
            ASSERT_EQ(found, recordsOf(oracles[channel]));
            held += found.size();
        }
        // A record may be evicted that the same step would have replaced.
        ASSERT_LE(missing, evictions);
        ASSERT_EQ(held, rig.channels.records().held);
    }

    void probe(std::uint32_t channel, std::uint32_t first, std::uint32_t last,
               bool write, bool justGranted)
    {
        last = std::min(last, first + 3);
        const bool allowed = allows(oracles[channel], first, last, write);
        EXPECT_TRUE(allowed || !justGranted);
        const vba_moneta_command command{
            (first + 1) * MonetaRig::Block - 1,
            last == first ? 1 : (last - first - 1) * VBA_MONETA_BLOCK + 2, 0,
            write, false};
        EXPECT_EQ(rig.execute(channel == 0 ? rig.mine : rig.theirs, command),
                  allowed ? VBA_MONETA_OK : VBA_MONETA_DENIED);
    }

    std::mt19937 random;
    std::array<vba_owner, 8> owners{};
    std::array<Oracle, 2> oracles;
    std::uint64_t grants = 0;
};

TEST(PermissionTable, IsARedBlackTreeThatAnswersAsIclDoes)
{
    unsigned seed = 0;
    for (const std::uint64_t entries : {1, 3, 24, 150, 16384}) {
        Game game(++seed, entries);
        for (int step = 0; step < 700 && !HasFailure(); ++step)
            game.step();
        const vba_records &records = game.rig.channels.records();
        EXPECT_EQ(records.evictions > 50, entries < 1000) << entries;
        EXPECT_TRUE(records.merges > 10 || entries < 100) << entries;
        EXPECT_EQ(game.rig.count("moneta.bad_changes"), 0U);
    }
}

TEST(PermissionTable, EvictsTheOldestRecordOfAnyChannel)
{
    MonetaRig rig({{"moneta.table_entries", 3}});
    rig.grant(rig.neighbour, 50, 50);
    for (const std::uint32_t block : {30, 10, 20, 40})
        rig.grant(rig.writer, block, block);
    EXPECT_EQ(rig.root(rig.theirs.id), 0U);
    const std::vector<Record> expected{
        {10, 10, true}, {20, 20, true}, {40, 40, true}};
    EXPECT_EQ(recordsOf(rig, rig.mine.id), expected);
}

TEST(PermissionTable, StaysWholeAcrossAChangeOfManyLists)
{
    MonetaRig rig;
    std::vector<std::uint32_t> order(3000);
    std::iota(order.begin(), order.end(), 0);
    std::shuffle(order.begin(), order.end(), std::mt19937(1));
    for (const std::uint32_t block : order)
        rig.grant(block % 3 == 0 ? rig.reader : rig.writer, block, block);

    const Counter before = rig.count("moneta.updates");
    const Task<> disowning = rig.channels.disown(rig.writer);
    for (Counter seen = before; rig.machine.clock.step();) {
        if (seen != rig.count("moneta.updates")) {
            seen = rig.count("moneta.updates");
            EXPECT_TRUE(std::ranges::is_sorted(recordsOf(rig, rig.mine.id)));
        }
    }
    rig.finish(disowning);
    EXPECT_GT(rig.count("moneta.updates") - before, 3U);
    EXPECT_EQ(recordsOf(rig, rig.mine.id).size(), 1000U);
}

TEST(PermissionTable, ReachesTheFirstAndTheLastBlock)
{
    MonetaRig rig;
    vba_owner merging{rig.mine.id, 0, true, true};
    for (const std::uint32_t block : {0U, UINT32_MAX, 1U, UINT32_MAX - 1})
        rig.grant(merging, block, block);
    const std::vector<Record> expected{{0, 1, true},
                                       {UINT32_MAX - 1, UINT32_MAX, true}};
    EXPECT_EQ(recordsOf(rig, rig.mine.id), expected);
}

} // namespace vbasim::test::permission_oracle_test
