# SPDX-License-Identifier: GPL-2.0-only
# Read by QEMU's build, from hw/vbasim, where the model library is placed too.
softmmu_ss.add(
  files('devices.c'),
  declare_dependency(link_args: [meson.current_source_dir() / 'libvbasim.a', '-lstdc++']),
)
