# shellcheck shell=bash
# What building reprobot, and its sandbox, need. The tests' projects are in Python.
apt_install build-essential bubblewrap git python3 curl procps
