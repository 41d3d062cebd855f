// SPDX-License-Identifier: BSD-3-Clause

#include "iommu_vba/replacement_policy.hh"
#include "model/part_library.hh"

namespace vbasim
{

namespace
{

/// A policy whose code is in a shared library.
class LoadedPolicy final : public ReplacementPolicy
{
  public:
    LoadedPolicy(const std::string &path, const Context &shape)
        : library("policy", path),
          calls(library.calls<vbasim_policy>("vbasim_policy_entry",
                                             VBASIM_POLICY_VERSION))
    {
        if (!calls.open || !calls.fill || !calls.hit || !calls.drop ||
            !calls.victim || !calls.close)
            throw library.error("one of its calls is NULL");
        if (const char *cause = calls.open(&shape))
            throw library.error(cause);
    }
    ~LoadedPolicy() override { calls.close(); }

    void fill(const Entry &entry) override { calls.fill(&entry); }
    void hit(const Entry &entry) override { calls.hit(&entry); }
    void drop(const Entry &entry) override { calls.drop(&entry); }
    std::uint32_t victim(std::uint32_t set) override
    {
        return calls.victim(set);
    }

  private:
    const PartLibrary library;
    const vbasim_policy &calls;
};

} // namespace

std::unique_ptr<ReplacementPolicy>
ReplacementPolicy::load(const std::string &path, const Context &shape)
{
    return std::make_unique<LoadedPolicy>(path, shape);
}

} // namespace vbasim
