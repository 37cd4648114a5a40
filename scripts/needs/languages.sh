# shellcheck shell=bash
# What the sample projects are built with. reprobot fetches the other tools that they need.
apt_install autoconf automake ca-certificates-java cmake composer default-jdk-headless maven python3-dev python3-venv
