/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * How the guest knows which tenant a process belongs to. Init marks a tenant's
 * first process in two ways, and its descendants inherit both.
 */
#ifndef VBASIM_ABI_TENANT_H
#define VBASIM_ABI_TENANT_H

#include "control.h"

/*
 * For the process itself, this environment variable holds the tenant's number
 * in decimal. A process that has dropped the variable reports as tenant 0.
 */
#define VBA_TENANT_VARIABLE "VBASIM_TENANT"

/*
 * For init and the driver, which look at a process from outside, the hard
 * value of this resource limit is a tag. Linux has not enforced the limit
 * since 2.4.25 (getrlimit(2)). Unlike a session, a parent or the environment,
 * the tag stays the same when a process becomes a daemon or changes its user.
 */
#define VBA_TENANT_LIMIT RLIMIT_LOCKS

/* Tags count down from just below "unlimited", which other processes have. */
static inline uint64_t
vba_tag_of_tenant(unsigned tenant)
{
    return ~0ULL - 1 - tenant;
}

/* Returns -1 if the value is no tenant's tag. */
static inline int
vba_tenant_of_tag(uint64_t tag)
{
    const uint64_t tenant = vba_tag_of_tenant(0) - tag;
    return tenant < VBA_MAX_TENANTS ? (int)tenant : -1;
}

#endif
