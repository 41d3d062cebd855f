#!/bin/sh
# SPDX-License-Identifier: BSD-3-Clause
# MariaDB under sysbench, in the guest: mariadb.sh fill | start | run ARG...
# The arguments are sysbench's, and the variable ROWS has the size of the table.
set -e
# The shim serves ordinary reads and writes, and not InnoDB's asynchronous ones.
options="--no-defaults --user=root --datadir=$PWD/maria --innodb-use-native-aio=0
    --innodb-buffer-pool-size=16M --innodb-log-file-size=32M
    --innodb-buffer-pool-load-at-startup=0 --innodb-buffer-pool-dump-at-shutdown=0"
socket=/tmp/mariadb.sock

bench() {
    sysbench --db-driver=mysql --mysql-socket=$socket --mysql-user=root --mysql-db=test \
        --table-size="$ROWS" --rand-type=uniform --rand-seed=1 "$@"
}

start() {
    mariadbd $options --socket=$socket --skip-networking --skip-grant-tables &
    until mariadb-admin --socket=$socket --silent ping; do
        kill -0 $!
        sleep 0.1
    done
}

case $1 in
fill)
    mkdir -p maria/test
    start
    bench oltp_common prepare
    mariadb-admin --socket=$socket shutdown
    wait
    ;;
start) start ;;
run) shift && bench --time=0 "$@" run ;;
esac
