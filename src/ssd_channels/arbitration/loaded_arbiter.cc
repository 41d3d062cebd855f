// SPDX-License-Identifier: BSD-3-Clause

#include "model/part_library.hh"
#include "ssd_channels/arbitration/arbiter.hh"

namespace vbasim
{

namespace
{

/// An arbiter whose code is in a shared library.
class LoadedArbiter final : public Arbiter
{
  public:
    LoadedArbiter(const std::string &path, const Context &weights)
        : library("arbiter", path),
          calls(library.calls<vbasim_arbiter>("vbasim_arbiter_entry",
                                              VBASIM_ARBITER_VERSION))
    {
        if (!calls.open || !calls.choose || !calls.close)
            throw library.error("one of its calls is NULL");
        if (const char *cause = calls.open(&weights))
            throw library.error(cause);
    }
    ~LoadedArbiter() override { calls.close(); }

    bool heedsPriorities() const override { return true; }

    std::size_t choose(Contenders contenders) override
    {
        return calls.choose(contenders.data(), contenders.size());
    }

  private:
    const PartLibrary library;
    const vbasim_arbiter &calls;
};

} // namespace

std::unique_ptr<Arbiter>
Arbiter::load(const std::string &path, const Context &weights)
{
    return std::make_unique<LoadedArbiter>(path, weights);
}

} // namespace vbasim
