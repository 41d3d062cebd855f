// SPDX-License-Identifier: BSD-3-Clause

#include <array>

#include "ssd_channels/arbitration/policies/rotation.hh"

namespace vbasim
{

namespace
{

/// NVMe 1.4, 4.13.2. The admin queue comes first, and then the urgent class.
/// The other three classes share what is left: in each round, a class gives at
/// most as many commands as its weight. The members of a class take turns.
class WeightedRoundRobin final : public Arbiter
{
  public:
    explicit WeightedRoundRobin(const Context &weights)
        : weights{0, 0, weights.high, weights.medium, weights.low}
    {}

    bool heedsPriorities() const override { return true; }

    std::size_t choose(Contenders contenders) override
    {
        for (const vbasim_class strict :
             {VBASIM_CLASS_ADMIN, VBASIM_CLASS_URGENT}) {
            if (const auto chosen = nextOf(strict, contenders))
                return *chosen;
        }
        // A round ends when no class that has a command has a credit.
        for (;; credits = weights) {
            for (const vbasim_class each :
                 {VBASIM_CLASS_HIGH, VBASIM_CLASS_MEDIUM, VBASIM_CLASS_LOW}) {
                if (credits[each] == 0)
                    continue;
                if (const auto chosen = nextOf(each, contenders)) {
                    --credits[each];
                    return *chosen;
                }
            }
        }
    }

  private:
    template <class T>
    using ByClass = std::array<T, VBASIM_CLASS_LOW + 1>;

    std::optional<std::size_t> nextOf(vbasim_class wanted,
                                      Contenders contenders)
    {
        return rotations[wanted].next(contenders, [=](const Contender &each) {
            return each.priority == wanted;
        });
    }

    const ByClass<std::uint32_t> weights;
    ByClass<std::uint32_t> credits{};
    ByClass<Rotation> rotations;
};

const BuiltIn<Arbiter, WeightedRoundRobin> Registered(__FILE__);

} // namespace

} // namespace vbasim
