/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * An arbitration policy that vbasim loads from a shared library. Whenever the
 * drive has room for a command, the policy decides which NVMe submission queue
 * or which channel of Moneta-D it comes from. Each front end of each drive
 * gets its own copy of the library, so it may use globals.
 *
 * No command waits at a checkpoint, so a policy has nothing to save.
 */
#ifndef VBASIM_ARBITER_H
#define VBASIM_ARBITER_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define VBASIM_ARBITER_VERSION 1U

/* From the most pressing. The first is that of NVMe's admin queue. */
enum vbasim_class
{
    VBASIM_CLASS_ADMIN,
    VBASIM_CLASS_URGENT,
    VBASIM_CLASS_HIGH,
    VBASIM_CLASS_MEDIUM,
    VBASIM_CLASS_LOW,
};

/* ssd.high_weight, ssd.medium_weight and ssd.low_weight. None is 0. */
struct vbasim_weights
{
    uint32_t high;
    uint32_t medium;
    uint32_t low;
};

/* A queue or a channel that has a command waiting. */
struct vbasim_contender
{
    uint32_t id;
    enum vbasim_class priority;
    uint64_t since_ps; /* when its oldest waiting command was issued */
};

/* What an argument points to lasts only for that call. */
struct vbasim_arbiter
{
    uint32_t version; /* VBASIM_ARBITER_VERSION */
    /* Returns NULL, or the cause of a failure, which ends the run. */
    const char *(*open)(const struct vbasim_weights *weights);
    /*
     * Returns the index of the contender that gives the next command. There is
     * at least one, and they are in the order of their IDs.
     */
    uint32_t (*choose)(const struct vbasim_contender *contenders,
                       uint32_t count);
    void (*close)(void);
};

/* The one function that the library exports. */
const struct vbasim_arbiter *vbasim_arbiter_entry(void);

#ifdef __cplusplus
}
#endif

#endif
