# shellcheck shell=bash
apt_install python3-pytest curl procps
