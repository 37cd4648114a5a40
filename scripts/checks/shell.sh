# shellcheck shell=bash
apt_install shellcheck
git grep -z -l -E -e '^#!/.*(ba)?sh$' -e '^# shellcheck shell=' -- ':!*.rs' ':!*.md' ':!*.patch' |
  xargs -0 shellcheck --external-sources
