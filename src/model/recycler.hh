// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include <array>
#include <cstddef>
#include <new>
#include <utility>
#include <vector>

namespace vbasim
{

/// Keeps freed blocks of memory for the next request of their size. A command
/// makes and drops some fifty, on which malloc would spend as long as all the
/// models.
///
/// Each engine has a recycler, which lends its blocks to the thread that is
/// inside that engine. Every block comes from the heap, so a block may be
/// taken inside one engine and given back inside another, or outside all of
/// them.
class Recycler
{
  public:
    Recycler() = default;
    Recycler(const Recycler &) = delete;
    Recycler &operator=(const Recycler &) = delete;

    /// Also frees the thread's blocks, which are those that the engine's
    /// devices gave back as they were destroyed.
    ~Recycler()
    {
        release(kept);
        release(lent);
    }

    /// Exchanges its blocks for the thread's. The engine calls this when a
    /// thread enters, and again when it leaves. Following a pointer to the
    /// recycler at every call instead would slow the models by 3%.
    void swapWithThread() { std::swap(kept, lent); }

    static void *take(std::size_t size)
    {
        if (size > Largest)
            return ::operator new(size);
        if (Block *&first = lent[listOf(size)])
            return std::exchange(first, first->next);
        return ::operator new(listOf(size) * Step + Step);
    }

    static void give(void *memory, std::size_t size)
    {
        if (size > Largest) {
            ::operator delete(memory);
            return;
        }
        Block *&first = lent[listOf(size)];
        first = new (memory) Block{first};
    }

  private:
    struct Block
    {
        Block *next;
    };

#ifdef __SANITIZE_ADDRESS__
    // Reuse would hide a use after free.
    static constexpr std::size_t Largest = 0;
#else
    static constexpr std::size_t Largest = 4096;
#endif
    static constexpr std::size_t Step = 64;

    static constexpr std::size_t listOf(std::size_t size)
    {
        return size / Step;
    }

    using Lists = std::array<Block *, Largest / Step + 1>;

    static void release(Lists &lists)
    {
        for (Block *&first : lists) {
            while (first != nullptr)
                ::operator delete(std::exchange(first, first->next));
        }
    }

    // With this model, reaching the lists needs no function call.
    [[gnu::tls_model("initial-exec")]] inline static thread_local Lists lent{};
    Lists kept{};
};

/// Objects of a class that derives from this are recycled, and so are the
/// frames of a coroutine whose promise does.
struct Recycled
{
    static void *operator new(std::size_t size)
    {
        return Recycler::take(size);
    }

    static void operator delete(void *memory, std::size_t size)
    {
        Recycler::give(memory, size);
    }
};

template <class T>
struct RecyclingAllocator
{
    using value_type = T;

    // NOLINTNEXTLINE(bugprone-sizeof-expression): a hash table holds pointers.
    static constexpr std::size_t Size = sizeof(T);

    RecyclingAllocator() = default;

    template <class Other>
    RecyclingAllocator(const RecyclingAllocator<Other> &)
    {}

    T *allocate(std::size_t count)
    {
        return static_cast<T *>(Recycler::take(count * Size));
    }

    void deallocate(T *memory, std::size_t count)
    {
        Recycler::give(memory, count * Size);
    }

    bool operator==(const RecyclingAllocator &) const { return true; }

    bool operator!=(const RecyclingAllocator &) const { return false; }
};

/// A vector that lasts no longer than a command.
template <class T>
using Scratch = std::vector<T, RecyclingAllocator<T>>;

} // namespace vbasim
