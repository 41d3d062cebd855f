// SPDX-License-Identifier: BSD-3-Clause
#pragma once

// Makes a closed Berkeley DB file depend on its records alone. The library
// gives each file an ID made from its inode, the date and a process ID, which
// decides where its locks fall in a hash table. It also leaves whatever its
// memory held in the unused bytes of pages. This sets a fixed ID and zeroes
// those bytes. The file must be a B-tree or a hash table with no checksums
// and no duplicate keys.
void berkeleydb_file_normalise(const char *path);
