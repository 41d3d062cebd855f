// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "model/accounts.hh"

namespace vbasim
{

/// A count that only grows. Hosts take differences to measure a region.
using Counter = std::uint64_t;

/// A counter for each account, as in `++misses[request.account]`.
class LabelledCounter
{
  public:
    /// The reference lasts only until the next call, so do not hold it across
    /// a co_await.
    Counter &operator[](Account account)
    {
        const auto index = static_cast<std::size_t>(account);
        return index < used ? shares[index] : extendTo(index);
    }

    /// By account. Accounts past its end have counted nothing.
    const std::vector<Counter> &all() const { return shares; }
    Counter total() const;

  private:
    [[gnu::cold, gnu::noinline]] Counter &extendTo(std::size_t index);

    std::vector<Counter> shares;
    std::size_t used = 0; ///< shares.size(), which takes longer to work out
};

enum class Unit
{
    Count,
    Bytes,
    Picoseconds,
};

struct Statistic
{
    std::string name; ///< "iommu.walk_reads"
    Unit unit;
    std::string description;
    Counter own = 0; ///< what is counted for the device as a whole
    LabelledCounter shares{};

    Counter total() const { return own + shares.total(); }
};

/// A device's statistics. Each is declared where it is counted.
class Statistics
{
  public:
    /// `owner` gives its labels to the counts that name no account.
    explicit Statistics(const Accounts &accounts,
                        Account owner = Account::Nobody)
        : accounts(accounts), owner(owner)
    {}

    /// Declares a count of something that no one request causes.
    Counter &add(std::string name, Unit unit, std::string description);
    /// Declares a count that is kept for each account.
    LabelledCounter &addLabelled(std::string name, Unit unit,
                                 std::string description);

    /// For counts that are kept elsewhere: `refresher` copies them in.
    void beforeReading(std::function<void()> refresher)
    {
        refreshers.push_back(std::move(refresher));
    }

    void refresh() const;

    /// Every statistic, after a refresh().
    const std::deque<Statistic> &all() const;

    /// These throw std::out_of_range if there is no such statistic.
    const Statistic &named(const std::string &name) const;
    Counter value(const std::string &name) const
    {
        return named(name).total();
    }

    /// A statistic's count for each value of a label, without the zeros. What
    /// was counted without that label is in none of them.
    std::map<std::uint32_t, Counter> split(const Statistic &statistic,
                                           Label label) const;

    const Accounts &accounts;
    const Account owner;

  private:
    std::deque<std::function<void()>> refreshers;
    std::deque<Statistic> entries;
};

} // namespace vbasim
