// SPDX-License-Identifier: BSD-3-Clause
// Addresses of different kinds do not mix. Compiling this file is the test.

#include "model/address.hh"

#include <type_traits>

namespace vbasim::test::address_test
{

template <class A, class B>
constexpr bool Mixes = std::is_constructible_v<A, B> ||
                       std::is_assignable_v<A &, B> || requires(A a, B b)
{
    a == b;
}
|| requires(A a, B b)
{
    a < b;
}
|| requires(A a, B b)
{
    a - b;
}
|| requires(A a, B b)
{
    a + b;
};

template <class A, class... Kinds>
constexpr bool
    MixesOnlyWithItself = ((Mixes<A, Kinds> == std::is_same_v<A, Kinds>)&&...);

template <class A>
constexpr bool IsNoNumber =
    !std::is_convertible_v<std::uint64_t, A> &&
    !std::is_constructible_v<std::uint64_t, A> && !requires(A a)
{
    a + a;
};

template <class... Kinds>
constexpr bool AreDistinct = ((MixesOnlyWithItself<Kinds, Kinds...> &&
                               IsNoNumber<Kinds>)&&...);

static_assert(AreDistinct<VirtAddr, PhysAddr, BusAddr, Vba, Lba, DriveAddr>);
// No two of the names stand for one type.
static_assert(!Mixes<VirtAddr, PhysAddr> && !Mixes<VirtAddr, Vba> &&
              !Mixes<Vba, Lba> && !Mixes<Lba, DriveAddr> &&
              !Mixes<PhysAddr, DriveAddr> && !Mixes<BusAddr, PhysAddr> &&
              !Mixes<BusAddr, VirtAddr>);

static_assert(Vba(5000) - Vba(4096) == 904);
static_assert((Vba(5000) + 1).alignedDown(PageSize) == Vba(4096));

} // namespace vbasim::test::address_test
