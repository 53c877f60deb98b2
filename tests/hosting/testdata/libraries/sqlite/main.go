package main

import (
	"context"
	"fmt"
	"os"
	"sync"

	"github.com/rules-pnacl/pnacl/host"

	"example.com/app/must"
	"example.com/app/sqlite/sqlite"
)

const workers, rows = 8, 25

var ctx = context.Background()

func collatz(ctx context.Context, lib *sqlite.Library, result host.Ptr[sqlite.Sqlite3Context], _ int32, values host.Ptr[host.Ref[sqlite.Sqlite3Value]]) error {
	n, steps := must.Get(lib.Sqlite3ValueInt64(ctx, must.Get(values.Load()).In(lib))), int64(0)
	for ; n > 1; steps++ {
		if n%2 == 1 {
			n = 3*n + 1
		} else {
			n /= 2
		}
	}
	if n < 1 {
		return lib.Sqlite3ResultError(ctx, result, host.String("collatz needs a positive number"), -1)
	}
	return lib.Sqlite3ResultInt64(ctx, result, steps)
}

func printRow(_ context.Context, lib *sqlite.Library, _ host.Ptr[host.Void], count int32, values, names host.Ptr[host.Ref[byte]]) (int32, error) {
	for i := range int(count) {
		fmt.Printf("%s=%s\n", must.Get(must.Get(names.Add(i).Load()).In(lib).Text()), must.Get(must.Get(values.Add(i).Load()).In(lib).Text()))
	}
	return 0, nil
}

type connection struct {
	*sqlite.Library
	db host.Ptr[sqlite.Sqlite3]
}

func newInstance() *sqlite.Library {
	return must.Get(sqlite.New(ctx, host.WithDirAt(os.Args[1], "/data")))
}

func connect(lib *sqlite.Library, path string) connection {
	c := connection{Library: lib}
	must.Get(c.Sqlite3Open(ctx, host.String(path), host.Out(&c.db)))
	must.Get(c.Sqlite3BusyTimeout(ctx, c.db, 600000))
	must.Get(c.Sqlite3CreateFunction(ctx, c.db, host.String("collatz"), 1, sqlite.SQLITE_UTF8, nil, must.Get(c.NewSqlite3CreateFunctionXFunc(collatz)), nil, nil))
	c.execute(host.String("pragma synchronous = off"))
	return c
}

func (c connection) execute(sql host.Arg[byte]) {
	callback := must.Get(c.NewSqlite3ExecCallback(printRow))
	if must.Get(c.Sqlite3Exec(ctx, c.db, sql, callback, nil, nil)) != sqlite.SQLITE_OK {
		fmt.Println("error:", must.Get(must.Get(c.Sqlite3Errmsg(ctx, c.db)).Text()))
	}
	must.Succeed(callback.Free(ctx))
}

func (c connection) close() { must.Get(c.Sqlite3Close(ctx, c.db)) }

// Each row is numbered by a count of those before it, so a lock that fails gives a number twice or loses a row.
func (c connection) work(number int) {
	for row := range rows {
		sql := must.Get(c.Sqlite3Mprintf(ctx, host.String("insert into result select count(*), %d, collatz(%lld), %Q from result"),
			number, 1<<33+int64(number*rows+row), "it's text"))
		c.execute(sql)
		must.Succeed(c.Sqlite3Free(ctx, sql))
	}
}

func main() {
	lib := newInstance()
	for _, journal := range []string{"delete", "wal"} {
		for _, shared := range []string{"connection", "instance", "file"} {
			path := fmt.Sprintf("/data/%s-%s.db", journal, shared)
			first := connect(lib, path)
			first.execute(host.String("pragma journal_mode = " + journal))
			first.execute(host.String("create table result(turn unique, worker, steps, note)"))
			var group sync.WaitGroup
			for number := range workers {
				group.Go(func() {
					c := first
					if shared == "file" {
						c.Library = newInstance()
						defer func() { must.Succeed(c.Close()) }()
					}
					if shared != "connection" {
						c = connect(c.Library, path)
						defer c.close()
					}
					c.work(number)
				})
			}
			group.Wait()
			first.execute(host.String("select worker, count(*), sum(steps), avg(steps), max(note) from result group by worker; pragma integrity_check; select collatz(0)"))
			first.close()
		}
	}
	must.Succeed(lib.Close())
}
