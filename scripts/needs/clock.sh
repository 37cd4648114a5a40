# shellcheck shell=bash
# Lets a test move a server's clock past midnight.

apt_install libfaketime
