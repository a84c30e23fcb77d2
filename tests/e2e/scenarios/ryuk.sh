#!/bin/sh
# Ryuk's protocol: acknowledge each filter, and remove what matches once the client hangs up.
if [ "${1:-}" != session ]; then
    nc -ll -p 8080 -e /bin/ryuk session &
    until netstat -ltn | grep -q :8080; do sleep 0.1; done
    echo Started
    wait
    exit
fi
while read -r filter; do
    echo "$filter" | tr -d '\r' >>/tmp/filters.$$
    echo ACK
done
[ -e /tmp/filters.$$ ] || exit 0
while read -r filter; do
    for id in $(docker ps -aq --no-trunc --filter "$filter"); do
        case $id in "$(hostname)"*) ;; *) docker rm -fv "$id" >/dev/null ;; esac
    done
done </tmp/filters.$$
