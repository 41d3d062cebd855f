// SPDX-License-Identifier: BSD-3-Clause

#include "hosts/gem5/footprint.hh"

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "cpu/base.hh"
#include "cpu/thread_context.hh"
#include "hosts/gem5/guarded.hh"

namespace gem5
{
namespace
{

/// More than the caches of `xeon` hold with 32 cores.
constexpr std::size_t MostLines = 1 << 20;

} // namespace

void
VbaFootprint::note(PacketPtr packet)
{
    const Request &request = *packet->req;
    if (request.isUncacheable() || !request.hasContextId() ||
        packet->getAddr() >= system.memSize())
        return;
    if (byLine.empty())
        byLine.resize(system.memSize() / system.cacheLineSize());
    Use &use = byLine[packet->getAddr() / system.cacheLineSize()];
    const auto core = static_cast<std::uint64_t>(request.contextId());
    if (request.isInstFetch())
        use.kind = Fetched;
    else if (packet->isWrite() || (use.kind == Written && use.core == core))
        use.kind = Written;
    else
        use.kind = Read;
    use.core = core;
    use.number = ++uses;
}

void
VbaFootprint::save(const std::string &path) const
{
    std::vector<std::size_t> lines;
    for (std::size_t line = 0; line < byLine.size(); ++line) {
        if (byLine[line].number)
            lines.push_back(line);
    }
    std::sort(lines.begin(), lines.end(), [&](auto a, auto b) {
        return byLine[a].number < byLine[b].number;
    });
    lines.erase(lines.begin(),
                lines.end() - std::min(lines.size(), MostLines));

    std::ofstream file(path, std::ios::binary);
    for (const std::size_t line : lines) {
        Use use = byLine[line];
        use.number = line;
        file.write(reinterpret_cast<const char *>(&use), sizeof use);
    }
    fatal_if(!file.flush(), "%s: cannot write %s", name(), path);
}

// gem5's caches rank their lines by the tick of the last use. So each use gets
// a tick of its own, in the microsecond before now.
void
VbaFootprint::replay(const std::string &path)
{
    const auto bytes =
        guarded(*this, [&] { return std::filesystem::file_size(path); });
    const Tick now = curTick();
    Tick tick = now - std::min<Tick>(now, bytes / sizeof(Use));
    std::ifstream file(path, std::ios::binary);
    for (Use use{}; file.read(reinterpret_cast<char *>(&use), sizeof use);) {
        eventQueue()->setCurTick(std::min(++tick, now));
        repeat(use);
    }
    eventQueue()->setCurTick(now);
}

void
VbaFootprint::repeat(const Use &use)
{
    const Addr address = use.number * system.cacheLineSize();
    fatal_if(use.core >= system.threads.size() || !system.isMemAddr(address),
             "%s: the footprint is of another machine", name());
    BaseCPU &cpu = *system.threads[use.core]->getCpuPtr();
    auto &port = dynamic_cast<RequestPort &>(
        use.kind == Fetched ? cpu.getInstPort() : cpu.getDataPort());
    std::uint8_t byte = 0;
    const auto send = [&](MemCmd command) {
        Packet packet(std::make_shared<Request>(address, 1, 0, requestor),
                      command);
        packet.dataStatic(&byte);
        port.sendAtomic(&packet);
    };
    send(MemCmd::ReadReq);
    if (use.kind == Written)
        send(MemCmd::WriteReq);
}

} // namespace gem5
