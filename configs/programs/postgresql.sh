#!/bin/sh
# SPDX-License-Identifier: BSD-3-Clause
# PostgreSQL under sysbench, in the guest: postgresql.sh fill | start | run ARG...
# The arguments are sysbench's, and the variable ROWS has the size of the table.
set -e
programs=/usr/lib/postgresql/15/bin

as_owner() {
    setpriv --reuid=postgres --regid=postgres --init-groups "$@"
}

bench() {
    sysbench --db-driver=pgsql --pgsql-host=/tmp --pgsql-user=postgres --pgsql-db=postgres \
        --table-size="$ROWS" --rand-type=uniform --rand-seed=1 "$@"
}

start() {
    as_owner $programs/pg_ctl start --silent --pgdata=pg --log=/tmp/postgresql.log \
        --options="-k /tmp -c autovacuum=off -c shared_buffers=16MB $*"
}

case $1 in
fill)
    install -d -o postgres -g postgres pg
    as_owner $programs/initdb --no-sync --no-locale --auth=trust --pgdata=pg
    start -c fsync=off
    bench oltp_common prepare
    # A file loses its direct access when a second process makes it grow. So each page gets room
    # for updates, as Moneta-D's authors allocated the files beforehand.
    as_owner $programs/psql -h /tmp -v ON_ERROR_STOP=1 <<END
alter table sbtest1 set (fillfactor = 80);
alter index sbtest1_pkey set (fillfactor = 70);
alter index k_1 set (fillfactor = 70);
vacuum full sbtest1;
alter table sbtest1 reset (fillfactor);
vacuum (freeze, analyze) sbtest1;
END
    as_owner $programs/pg_ctl stop --pgdata=pg
    ;;
start) start ;;
run) shift && bench --time=0 "$@" run ;;
esac
