# SPDX-License-Identifier: GPL-2.0-only
# Read by QEMU's build, from hw/vbasim, where the model library is placed too.
# Nothing refers to a part's object file, so the linker must be told to take every one.
softmmu_ss.add(
  files('devices.c'),
  declare_dependency(link_args: [
    '-Wl,--push-state,--whole-archive',
    meson.current_source_dir() / 'libvbasim.a',
    '-Wl,--pop-state',
    '-lstdc++',
  ]),
)

# cores.c takes the place of these functions wherever another file of QEMU's calls them.
wrapped = []
foreach name : [
  'cpus_register_accel',
  'helper_rdtsc',
  'icount_start_warp_timer',
  'memory_region_dispatch_read',
  'memory_region_dispatch_write',
]
  wrapped += '-Wl,--wrap=' + name
endforeach
specific_ss.add(files('cores.c'), declare_dependency(link_args: wrapped))
