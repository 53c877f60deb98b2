// This program uses SQLite's C API row by row, with one call for each value.
package main

import (
	"context"
	"log"
	"os"

	"github.com/rules-pnacl/pnacl/host"

	"host/contest"
	"host/library"
)

var ctx = context.Background()

type database struct {
	*library.Library
	conn          host.Ptr[library.Sqlite3]
	insert, query host.Ptr[library.Sqlite3Stmt]
}

func succeed(status int32, err error) {
	if err != nil || status != library.SQLITE_OK && status != library.SQLITE_DONE {
		log.Fatal(status, err)
	}
}

func (db *database) Exec(sql string) {
	succeed(db.Sqlite3Exec(ctx, db.conn, host.String(sql), nil, nil, nil))
}

func (db *database) Prepare() {
	succeed(db.Sqlite3PrepareV2(ctx, db.conn, host.String(contest.Insert), -1, host.Out(&db.insert), nil))
	succeed(db.Sqlite3PrepareV2(ctx, db.conn, host.String(contest.Select), -1, host.Out(&db.query), nil))
}

func (db *database) Insert(r contest.Row) {
	transient := host.At[library.Sqlite3BindTextArg5](db, ^uint32(0))
	succeed(db.Sqlite3BindInt64(ctx, db.insert, 1, r.ID))
	succeed(db.Sqlite3BindDouble(ctx, db.insert, 2, r.Price))
	succeed(db.Sqlite3BindText(ctx, db.insert, 3, host.String(r.Name), int32(len(r.Name)), transient))
	succeed(db.Sqlite3Step(ctx, db.insert))
	succeed(db.Sqlite3Reset(ctx, db.insert))
}

func (db *database) Select(first, last int64, visit func(contest.Row)) {
	succeed(db.Sqlite3BindInt64(ctx, db.query, 1, first))
	succeed(db.Sqlite3BindInt64(ctx, db.query, 2, last))
	for contest.Must(db.Sqlite3Step(ctx, db.query)) == library.SQLITE_ROW {
		visit(contest.Row{
			ID:    contest.Must(db.Sqlite3ColumnInt64(ctx, db.query, 0)),
			Price: contest.Must(db.Sqlite3ColumnDouble(ctx, db.query, 1)),
			Name:  contest.Must(contest.Must(db.Sqlite3ColumnText(ctx, db.query, 2)).Text()),
		})
	}
	succeed(db.Sqlite3Reset(ctx, db.query))
}

func main() {
	db := &database{Library: contest.Must(library.New(ctx))}
	succeed(db.Sqlite3Config(ctx, library.SQLITE_CONFIG_MEMSTATUS, 0)) // as modernc is built
	succeed(db.Sqlite3Open(ctx, host.String(":memory:"), host.Out(&db.conn)))
	contest.Rows(db, os.Args[1])
}
