// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include <vector>

#include <boost/intrusive/list.hpp>

#include "iommu_vba/replacement_policy.hh"

namespace vbasim
{

/// The base of policies that keep each set's entries in a queue. A new entry
/// joins at the back, and the victim is at the front.
class QueuePolicy : public ReplacementPolicy
{
  public:
    explicit QueuePolicy(const Context &shape)
        : ways(shape.ways), places(std::size_t{shape.sets} * shape.ways),
          queues(shape.sets)
    {}

    void fill(const Entry &entry) final
    {
        queues[entry.set].push_back(placeOf(entry));
    }
    void drop(const Entry &entry) final
    {
        queues[entry.set].erase(Queue::s_iterator_to(placeOf(entry)));
    }
    std::uint32_t victim(std::uint32_t set) final
    {
        return &queues[set].front() - &places[set * ways];
    }

  private:
    struct Place : boost::intrusive::list_base_hook<>
    {
    };
    using Queue =
        boost::intrusive::list<Place,
                               boost::intrusive::constant_time_size<false>>;

    Place &placeOf(const Entry &entry)
    {
        return places[entry.set * ways + entry.way];
    }

    std::size_t ways;
    std::vector<Place> places;
    std::vector<Queue> queues;
};

} // namespace vbasim
