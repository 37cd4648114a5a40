# shellcheck shell=bash
# Installs and starts what the tests need, on Debian or Ubuntu. Source it from the repository's root.

# A pyenv shim takes longer to start than Python does, and the tests start Python thousands of times.
if python=$(pyenv which python3 2>/dev/null) && [[ $python == */versions/* ]]; then
  PATH=${python%/*}:$PATH
fi

TOOLS=$PWD/target/tools
mkdir -p "$TOOLS/bin"
export TOOLS PATH=$TOOLS/bin:$PATH

cleanups=()
on_exit() { cleanups=("$*" "${cleanups[@]}"); }
clean_up() { for cleanup in "${cleanups[@]}"; do eval "$cleanup" || true; done; }
trap clean_up EXIT

# shellcheck source=scripts/packages.sh
source scripts/packages.sh
command -v npm >/dev/null || apt_install nodejs npm

for need in scripts/needs/*.sh; do
  # shellcheck source=/dev/null
  source "$need"
done
