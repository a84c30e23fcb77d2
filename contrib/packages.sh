# shellcheck shell=bash
# Package lists and installers, sourced by the scripts that set a machine up.

# shellcheck disable=SC2034 # read by the scripts that source this file
apt_build_packages=(gcc libc6-dev meson ninja-build pkg-config libuv1-dev libyajl-dev libyaml-dev
    libnghttp2-dev libprotobuf-c-dev protobuf-c-compiler libarchive-dev)

as_root() {
    if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

apt_refresh() {
    [ -n "${apt_is_fresh:-}" ] || as_root apt-get -qq update >&2
    apt_is_fresh=1
}

# Installs those of the named packages that are missing, and says which.
apt_install() {
    local installed package missing=()
    installed=$(dpkg-query --show --showformat '${db:Status-Status} ${Package}\n' "$@" 2>/dev/null || true)
    for package; do
        grep -qxF "installed $package" <<<"$installed" || missing+=("$package")
    done
    [ ${#missing[@]} -gt 0 ] || return 0
    echo "Installing with apt: ${missing[*]}" >&2
    apt_refresh
    as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=600 \
        install --no-install-recommends "${missing[@]}" >&2
}
