// SPDX-License-Identifier: BSD-3-Clause
// Caches with each policy, against lists that share no code with them.

#include "tests/model/walker_rig.hh"

#include <list>

namespace vbasim::test::policy_test
{

using Key = std::tuple<Pasid, VmId, std::uint64_t>; // and the page

/// The keys that a cache holds, oldest first.
struct Oracle
{
    bool touch(const Key &key)
    {
        const auto found = std::ranges::find(held, key);
        if (found != held.end() && policy == "lru")
            held.splice(held.end(), held, found);
        return found != held.end();
    }

    void insert(const Key &key)
    {
        if (touch(key) || capacity == 0)
            return;
        if (held.size() == capacity && policy == "keep_oldest") {
            const auto block =
                std::find_if(held.rbegin(), held.rend(), isBlock);
            held.remove(Key(block != held.rend() ? *block : held.back()));
        } else if (held.size() == capacity) {
            held.pop_front();
        }
        held.push_back(key);
    }

    static bool isBlock(const Key &key) { return std::get<2>(key) % 3 != 0; }

    std::string policy;
    std::size_t capacity;
    std::list<Key> held{};
};

void
compare(const std::string &name, const PartChoice &choice, unsigned capacity)
{
    SCOPED_TRACE(name + " of " + std::to_string(capacity));
    bench::Clock clock;
    TranslationCache cache(clock.engine, capacity, "key", choice);
    Oracle oracle{name, capacity};
    std::mt19937 random(capacity);
    unsigned hits = 0;
    for (int step = 0; step < 3000; ++step) {
        const Key key(random() % 2, random() % 2,
                      random() % (capacity / 2 + 2));
        const auto [pasid, vm, page] = key;
        const VirtAddr address(page * PageSize);
        const unsigned action = random() % 200;
        if (action == 0) {
            cache.clear();
            oracle.held.clear();
        } else if (action < 10) {
            cache.invalidate({pasid, vm}, address + 1, address + PageSize);
            oracle.held.remove(key);
            oracle.held.remove({pasid, vm, page + 1});
        } else if (action < 100) {
            cache.insert({pasid, vm}, address,
                         {Oracle::isBlock(key) ? Mapping::Kind::Block
                                               : Mapping::Kind::Page,
                          0, page});
            oracle.insert(key);
        } else {
            const Mapping *const found =
                cache.find({pasid, vm}, address + 9, 0);
            ASSERT_EQ(found != nullptr, oracle.touch(key)) << "step " << step;
            ASSERT_TRUE(found == nullptr || found->base == page);
            hits += found != nullptr ? 1 : 0;
        }
    }
    EXPECT_EQ(hits > 50, capacity > 0);
}

TEST(Policy, EvictsAsItsOracleDoes)
{
    for (const unsigned capacity : {0, 1, 2, 7, 24}) {
        compare("lru", "lru", capacity);
        compare("fifo", "fifo", capacity);
        compare("keep_oldest", exampleLibrary("keep_oldest"), capacity);
    }
}

TEST(Policy, ThatIsUnknownIsRefusedWithItsKeyAndTheNames)
{
    for (const std::string key :
         {"iommu.iotlb_policy", "iommu.walk_cache_policy", "ssd.atc_policy"}) {
        try {
            const Rig rig({{key.c_str(), "oldest"}});
            ADD_FAILURE() << key;
        } catch (const std::invalid_argument &error) {
            const std::string said = error.what();
            EXPECT_TRUE(said.starts_with(key + ": 'oldest' is not one of"))
                << said;
            EXPECT_NE(said.find("lru, "), std::string::npos);
        }
    }
    EXPECT_THROW(Rig({{"iommu.iotlb_policy", exampleLibrary("queue")}}),
                 std::runtime_error);
}

TEST(Policy, MayChangeAcrossACheckpoint)
{
    Rig rig({{"iommu.iotlb_policy", exampleLibrary("keep_oldest")}});
    rig.latency(rig.user, rig.onVbas(VBA_NVME_READ, Rig::File));
    rig.machine.clock.runUntilIdle();
    std::ostringstream saved;
    transfer(rig.drive, saved);

    Rig other({{"iommu.iotlb_policy", "fifo"}});
    other.latency(other.user, other.onVbas(VBA_NVME_READ, Rig::File));
    other.machine.clock.runUntilIdle();
    std::istringstream restored(saved.str());
    transfer(other.drive, restored);
    other.latency(other.user, other.onVbas(VBA_NVME_READ, Rig::File));
    // The restored caches are empty, so the buffer misses again.
    EXPECT_EQ(other.count("iommu.iotlb_misses"), 2U);
}

TEST(Domain, OfAVirtualMachineSeesNothingOfTheSamePasidOutsideIt)
{
    WalkerRig rig;
    rig.process.mapMemory(WalkerRig::Pages, PageSize);
    TranslationRequest request = WalkerRig::request(WalkerRig::Pages);
    EXPECT_TRUE(rig.translate(request).translation.ok());
    request.domain.process.vm = 1;
    EXPECT_EQ(rig.translate(request).translation.fault, VBA_FAULT_PASID);
}

} // namespace vbasim::test::policy_test
