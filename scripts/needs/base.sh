# shellcheck shell=bash
# What building reprobot, and its sandbox, need. The examples are in Python.
apt_install build-essential bubblewrap git python3
