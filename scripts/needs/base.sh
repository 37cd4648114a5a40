# shellcheck shell=bash
# What building reprobot, and its sandbox, need. The examples are in Python.
apt_install build-essential bubblewrap git python3

# Ubuntu lets only programs with an AppArmor profile make user namespaces. This lasts until reboot.
if [[ $(cat /proc/sys/kernel/apparmor_restrict_unprivileged_userns 2>/dev/null) == 1 ]] &&
  ! bwrap --unshare-all --ro-bind / / true 2>/dev/null; then
  apt_install apparmor-profiles
  as_root apparmor_parser --replace /usr/share/apparmor/extra-profiles/bwrap-userns-restrict
fi
