# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# Functions that use this machine's apt, for the scripts that source this file.

SUITE=bookworm

fail() {
    echo "vbasim: $*" >&2
    exit 3
}

# Gives a file the standard input. Whoever reads the file meanwhile gets all of the old or the new.
replace() {
    cat >"$1.new"
    mv "$1.new" "$1"
}

# Prints the packages that a pattern of packages.txt's first column asks for.
listed() {
    awk -v needs="^($1)$" '$1 ~ needs { print $2 }' "$(dirname "${BASH_SOURCE[0]}")/../packages.txt"
}

# Prints a field of /etc/os-release.
system_is() {
    sed -n "s/^$1=//p" /etc/os-release | tr -d '"'
}

# Runs apt-get in a directory that holds all its state. It needs no root and installs nothing.
private_apt() {
    local state=$1
    shift
    mkdir -p "$state"/{lists,archives}/partial
    (cd "$state" && apt-get -qq -oDir::State::Lists="$state/lists" -oDir::Cache="$state" \
        -oDir::State::status=/dev/null -oDir::State::extended_states="$state/states" \
        -oDir::Etc::Preferences=/dev/null -oDir::Etc::PreferencesParts="$state/archives/partial" \
        -oDebug::NoLocking=true -oAPT::Sandbox::User="$(id -un)" -oAcquire::Languages=none \
        -oAcquire::Retries=3 "$@" </dev/null >&2)
}

# The same, with the sources that use_sources has given that directory in place of the machine's.
debian_apt() {
    private_apt "$1" -oDir::Etc::SourceList="$1/sources.list" \
        -oDir::Etc::SourceParts="$1/archives/partial" -oAPT::Default-Release= "${@:2}"
}

use_sources() {
    mkdir -p "$1"
    printf '%s\n' "${@:2}" >"$1/sources.list"
    debian_apt "$1" update --error-on=any ||
        fail "cannot reach Debian's mirror; VBASIM_DEBIAN_MIRROR can name another"
}

# Prints the address from which this machine's apt takes a suite, if it does.
address_of() {
    # shellcheck disable=SC2016
    apt-get indextargets --no-release-info --format '$(RELEASE) $(REPO_URI)' |
        awk -v suite="$1" '$1 == suite && !found++ { sub(/\/$/, "", $2); print $2 }'
}

# Unpacks one package of this machine's own system into a directory.
borrow() {
    # An unrelated source that is down must not stop us.
    private_apt "$2" update || true
    private_apt "$2" download "$1" || fail "apt-get could not download $1"
    dpkg-deb -x "$2/$1"_*.deb "$2"
}

# Prints the start of an apt source for Debian's archive, and then one for its security updates.
# Another system than Debian has the archive's address and keys among its own packages.
find_mirrors() {
    local into=$1 keys=usr/share/keyrings/debian-archive-keyring.gpg
    local main=${VBASIM_DEBIAN_MIRROR-} security='' own
    if [[ -z $main && $(system_is ID) == debian ]]; then
        own=$(system_is VERSION_CODENAME)
        main=$(address_of "$own-updates")
        main=${main:-$(address_of "$own")}
        security=$(address_of "$own-security")
    fi
    if [[ -z $main ]]; then
        borrow debootstrap "$into/borrowed"
        main=$(sed -n 's/^DEF_MIRROR="\(.*\)"$/\1/p' "$into/borrowed/usr/sbin/debootstrap")
    fi
    [[ $main ]] || fail "found no mirror of Debian; set VBASIM_DEBIAN_MIRROR to the address of one"
    if [[ -f /$keys ]]; then
        replace "$into/keys.gpg" <"/$keys"
    else
        borrow debian-archive-keyring "$into/borrowed"
        replace "$into/keys.gpg" <"$into/borrowed/$keys"
    fi
    rm -rf "$into/borrowed"
    printf '[arch=amd64 signed-by=%s] %s\n' \
        "$into/keys.gpg" "$main" "$into/keys.gpg" "${security:-${main%/}-security}"
}
