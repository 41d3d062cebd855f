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
