# shellcheck shell=bash
# Installing system packages; sourced by the scripts that set a machine up.

as_root() {
    if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

apt_refresh() {
    [ -n "${apt_is_fresh:-}" ] || as_root apt-get -qq update >&2
    apt_is_fresh=1
}

apt_has() { [ "$(dpkg-query --show --showformat '${db:Status-Status}' "$1" 2>/dev/null)" = installed ]; }
dnf_has() { rpm --quiet --query --whatprovides "$1"; }
brew_has() { brew list --versions "$1" >/dev/null; }

apt_add() {
    apt_refresh
    as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=600 \
        -o Dpkg::Use-Pty=0 install --no-install-recommends "$@"
}
dnf_add() { as_root dnf install --assumeyes "$@"; }
brew_add() { brew install "$@"; }

package_manager() {
    local manager
    for manager in apt dnf brew; do
        # macOS has an unrelated program named apt.
        if command -v "${manager/apt/apt-get}" >/dev/null; then
            echo "$manager"
            return
        fi
    done
    echo "None of apt, dnf and brew is here; docs/setup/services.md lists what to install." >&2
    return 1
}

# Installs those of the named packages that are missing, and says which.
install_packages() {
    local manager package missing=()
    manager=$(package_manager) || return
    for package; do "${manager}_has" "$package" || missing+=("$package"); done
    [ ${#missing[@]} -gt 0 ] || return 0
    echo "Installing with $manager: ${missing[*]}" >&2
    "${manager}_add" "${missing[@]}" >&2
}

install_build_packages() {
    local llhttp=node-llhttp
    case $(package_manager) in
    apt)
        if ! apt_has node-llhttp && ! apt_has libllhttp-dev; then apt_refresh; fi
        if apt-cache show libllhttp-dev 2>/dev/null | grep '^Package:' >/dev/null; then
            llhttp=libllhttp-dev
        fi
        install_packages gcc libc6-dev meson ninja-build pkg-config libuv1-dev "$llhttp" libyajl-dev \
            libyaml-dev libnghttp2-dev libprotobuf-c-dev protobuf-c-compiler libarchive-dev \
            libsodium-dev "$@" ;;
    dnf)
        install_packages gcc meson ninja-build pkgconf-pkg-config libuv-devel llhttp-devel yajl-devel \
            libyaml-devel libnghttp2-devel protobuf-c-devel protobuf-c-compiler libarchive-devel \
            libsodium-devel "$@" ;;
    brew)
        install_packages meson ninja pkgconf libuv llhttp yajl libyaml libnghttp2 protobuf-c libarchive \
            libsodium
        # Homebrew keeps libarchive off the search path, as macOS has a copy without headers.
        PKG_CONFIG_PATH=$(brew --prefix libarchive)/lib/pkgconfig:${PKG_CONFIG_PATH:-}
        export PKG_CONFIG_PATH ;;
    *) return 1 ;;
    esac
}
