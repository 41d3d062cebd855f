// SPDX-License-Identifier: BSD-3-Clause

#include "workloads/applications/application.h"

int
main(void)
{
    application_create();
    return 0;
}
