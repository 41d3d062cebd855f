// SPDX-License-Identifier: BSD-3-Clause

#include "model/accounts.hh"

namespace vbasim
{

Account
Accounts::ofDrive(std::uint16_t requesterId)
{
    if (!drives.contains(requesterId)) {
        const Account account =
            withLabels({std::nullopt, drives.size(), std::nullopt});
        drives[requesterId] = account;
    }
    return drives[requesterId];
}

Account
Accounts::workOut(Account drive, vba_owned kind, std::uint32_t number)
{
    const bool hasPasid = kind == VBA_OWNED_PASID && number < pasids;
    const Account account =
        withLabels({number < owners[kind].size() ? owners[kind][number] : 0U,
                    valueOf(drive, Label::Drive),
                    hasPasid ? std::optional(number) : std::nullopt});
    if (number < MostOwned) {
        std::vector<Account> &known =
            entries[static_cast<std::size_t>(drive)].known[kind];
        if (number >= known.size())
            known.resize(number + 1);
        known[number] = account;
    }
    return account;
}

Account
Accounts::withLabels(const Labels &labels)
{
    const auto [found, added] =
        byLabels.try_emplace(labels, static_cast<Account>(entries.size()));
    if (added)
        entries.push_back({labels});
    return found->second;
}

void
Accounts::setOwner(std::uint64_t kind, std::uint64_t number,
                   std::uint64_t tenant)
{
    if (kind >= OwnedKinds || number >= MostOwned || tenant >= VBA_MAX_TENANTS)
        return;
    if (number >= owners[kind].size())
        owners[kind].resize(number + 1);
    owners[kind][number] = tenant;
    forgetAnswers();
}

void
Accounts::forgetAnswers()
{
    entries.front().known = {};
    for (const auto &[requesterId, drive] : drives)
        entries[static_cast<std::size_t>(drive)].known = {};
}

std::uint32_t
Accounts::limitOf(Label label) const
{
    if (label == Label::Tenant)
        return VBA_MAX_TENANTS;
    return label == Label::Drive ? drives.size() : pasids;
}

std::optional<std::uint32_t>
Accounts::valueOf(Account account, Label label) const
{
    return entries[static_cast<std::size_t>(account)]
        .labels[static_cast<std::size_t>(label)];
}

void
Accounts::transferState(Archive &archive)
{
    for (std::vector<std::uint8_t> &tenants : owners)
        archive.sequence(tenants);
    forgetAnswers();
}

} // namespace vbasim
