// SPDX-License-Identifier: BSD-3-Clause

#include "simplessd_adapter/settings.hh"

#include <algorithm>
#include <array>
#include <filesystem>
#include <regex>
#include <stdexcept>

#include <lib/inih/ini.h>

namespace vbasim::simplessd
{
namespace
{

using namespace SimpleSSD;

constexpr std::uintmax_t LargestFile = 1 << 20;
constexpr std::uint64_t Most = UINT32_MAX;
constexpr double MostPages = 1 << 30;
constexpr double MostSuperpageBytes = 1 << 30;
constexpr std::uint64_t MostCacheLines = 1 << 26;

void
require(bool holds, const std::string &otherwise)
{
    if (!holds)
        throw std::runtime_error(otherwise);
}

bool
matches(const std::string &text, const std::string &pattern)
{
    return std::regex_match(text, std::regex(pattern, std::regex::icase));
}

struct Form
{
    const char *keys;
    const char *values;
    const char *name;
};

// SimpleSSD reads "16K" as 16 and "yes" as false. The first match decides.
constexpr std::array<Form, 4> Forms{{
    {"SuperblockSize|PageAllocation", "[CWDP, ]*", "made of C, W, D and P"},
    {"Enable.*", "true|false|\\d+", "0 or 1"},
    {".*Ratio|GC.*Threshold|[IV]DD.*", R"((\d+\.?\d*|\.\d+)(e[-+]?\d+)?)",
     "a number"},
    {".*", "\\d{1,18}", "a whole number with no unit"},
}};

struct Scan
{
    unsigned settings = 0;
    std::string fault;
};

int
checkForm(void *context, const char *section, const char *key,
          const char *value)
{
    Scan &scan = *static_cast<Scan *>(context);
    if (!matches(section, "cpu|dram|ftl|icl|pal") &&
        !(matches(section, "nvme") && matches(key, "LBASize")))
        return 1;
    ++scan.settings;
    const Form &form = *std::ranges::find_if(
        Forms, [&](const Form &each) { return matches(key, each.keys); });
    if (scan.fault.empty() &&
        !matches(value, std::string("(") + form.values + ")\\s*([#;].*)?"))
        scan.fault = std::string("[") + section + "] " + key + " is '" +
                     value + "', which is not " + form.name;
    return 1;
}

void
checkText(const std::string &path)
{
    require(std::filesystem::is_regular_file(path), "it is not a file");
    require(std::filesystem::file_size(path) <= LargestFile,
            "it is larger than 1 MiB");
    Scan scan;
    const int line = ini_parse(path.c_str(), checkForm, &scan);
    require(line >= 0, "it cannot be read");
    require(line == 0,
            "line " + std::to_string(line) +
                " is not a [section], a KEY = VALUE or a comment (SimpleSSD "
                "reads lines of under 200 bytes, in ASCII or UTF-8)");
    require(scan.fault.empty(), scan.fault);
    require(scan.settings > 0,
            "it sets nothing in [cpu], [dram], [ftl], [icl] or [pal]");
}

void
within(const std::string &name, std::uint64_t value, std::uint64_t low,
       std::uint64_t high)
{
    require(value >= low && value <= high,
            name + " is " + std::to_string(value) + ", and must be " +
                std::to_string(low) + " to " + std::to_string(high));
}

void
checkFlash(ConfigReader &settings)
{
    const PAL::Config &pal = settings.palConfig;
    within("[pal] Channel", pal.channel, 1, 1024);
    within("[pal] Package", pal.package, 1, 1024);
    within("[pal] Die", pal.die, 1, 1024);
    within("[pal] Plane", pal.plane, 1, 1024);
    within("[pal] Block", pal.block, 1, Most);
    within("[pal] Page", pal.page, 1, Most);
    within("[pal] PageSize", pal.pageSize, 512, 1 << 20);
    within("[pal] DMASpeed", pal.dmaSpeed, 1, 4095);
    within("[pal] DMAWidth", pal.dmaWidth, 8, 1024);
    within("[pal] NANDType", pal.nandType, PAL::NAND_SLC, PAL::NAND_TLC);
    within("[pal] LSBRead", pal.nandTiming.lsb.read, 1, UINT64_MAX);
    within("[pal] LSBWrite", pal.nandTiming.lsb.write, 1, UINT64_MAX);
    within("[pal] Erase", pal.nandTiming.erase, 1, UINT64_MAX);
    const auto given = [](const auto &page) {
        return page.read > 0 && page.write > 0;
    };
    require(pal.nandType == PAL::NAND_SLC || given(pal.nandTiming.msb),
            "[pal] MLC and TLC need MSBRead and MSBWrite above 0");
    require(pal.nandType != PAL::NAND_TLC || given(pal.nandTiming.csb),
            "[pal] TLC needs CSBRead and CSBWrite above 0");

    const double planes =
        1.0 * pal.channel * pal.package * pal.die * pal.plane;
    require(planes * pal.block * pal.page <= MostPages,
            "[pal] describes more than 2^30 pages");
    require(planes * pal.pageSize <= MostSuperpageBytes,
            "[pal] has more than 1 GiB in one page of each plane");
}

void
checkController(ConfigReader &settings)
{
    const CPU::Config &cpu = settings.cpuConfig;
    within("[cpu] HILCoreCount", cpu.hilCore, 0, 64);
    within("[cpu] ICLCoreCount", cpu.iclCore, 0, 64);
    within("[cpu] FTLCoreCount", cpu.ftlCore, 0, 64);

    const DRAM::Config &dram = settings.dramConfig;
    within("[dram] Channel", dram.dram.channel, 1, 1024);
    within("[dram] Rank", dram.dram.rank, 1, 1024);
    within("[dram] Bank", dram.dram.bank, 1, 1024);
    within("[dram] Chip", dram.dram.chip, 1, 1024);
    within("[dram] BusWidth", dram.dram.busWidth, 1, 1024);
    within("[dram] BurstLength", dram.dram.burstLength, 1, 1024);
    within("[dram] PageSize", dram.dram.pageSize, 1, Most);
    within("[dram] tCK", dram.dramTiming.tCK, 1, Most);

    const FTL::Config &ftl = settings.ftlConfig;
    within("[ftl] MappingMode", ftl.mapping, 0, 0);
    within("[ftl] GCMode", ftl.gcMode, 0, 1);
    within("[ftl] FillingMode", ftl.fillingMode, 0, 2);
    within("[ftl] EvictPolicy", ftl.evictPolicy, 0, 3);
    require(ftl.overProvision < 1, "[ftl] OverProvisioningRatio is 1 or more");
    require(ftl.gcThreshold > 0 && ftl.gcThreshold < ftl.overProvision,
            "[ftl] GCThreshold must lie between 0 and OverProvisioningRatio");

    const ICL::Config &icl = settings.iclConfig;
    within("[icl] EvictPolicy", icl.evictPolicy, 0, 2);
    within("[icl] CacheWaySize", icl.cacheWaySize, 0, MostCacheLines);
    within("[icl] CacheSize", icl.cacheSize, 0,
           MostCacheLines * settings.palConfig.pageSize);

    const std::uint64_t block = settings.nvmeConfig.lbaSize;
    require(block == 512 || block == 4096,
            "[nvme] LBASize must be 512 or 4096");
}

void
checkRepeatable(ConfigReader &settings)
{
    const std::string why = ", so no two runs would agree; use ";
    const std::string unseeded = " draws unseeded random numbers" + why;
    const FTL::Config &ftl = settings.ftlConfig;
    require(ftl.evictPolicy != FTL::POLICY_COST_BENEFIT,
            "[ftl] EvictPolicy = 1 ages blocks by a time that SimpleSSD "
            "leaves uninitialised" +
                why + "0");
    require(ftl.evictPolicy == FTL::POLICY_GREEDY,
            "[ftl] EvictPolicy = " + std::to_string(ftl.evictPolicy) +
                unseeded + "0");
    const bool invalidates = ftl.invalidRatio > 0;
    require(ftl.fillingMode != FTL::FILLING_MODE_1 || !invalidates,
            "[ftl] FillingMode = 1" + unseeded + "0");
    require(ftl.fillingMode != FTL::FILLING_MODE_2 ||
                !(invalidates || ftl.fillingRatio > 0),
            "[ftl] FillingMode = 2" + unseeded + "0");
    const ICL::Config &icl = settings.iclConfig;
    require(icl.evictPolicy != ICL::POLICY_RANDOM ||
                !(icl.readCaching || icl.writeCaching),
            "[icl] EvictPolicy = 0" + unseeded + "1 or 2");
}

} // namespace

void
readSettings(const std::string &path, ConfigReader &settings)
{
    checkText(path);
    require(settings.init(path), "it cannot be read");
    checkFlash(settings);
    checkController(settings);
    checkRepeatable(settings);
}

} // namespace vbasim::simplessd
