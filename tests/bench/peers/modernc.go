package main

import (
	"context"
	"database/sql"
	"log"
	"unsafe"

	"modernc.org/libc"
	_ "modernc.org/sqlite"
	sqlite "modernc.org/sqlite/lib"

	"github.com/rules-pnacl/pnacl/tests/bench/peers/contest"
)

// moderncSQL uses the package as its manual does: through database/sql, here with one connection.
type moderncSQL struct {
	conn          *sql.Conn
	insert, query *sql.Stmt
}

func openModerncSQL() *moderncSQL {
	return &moderncSQL{conn: contest.Must(contest.Must(sql.Open("sqlite", ":memory:")).Conn(context.Background()))}
}

func (db *moderncSQL) Exec(sql string) { contest.Must(db.conn.ExecContext(context.Background(), sql)) }

func (db *moderncSQL) Prepare() {
	db.insert = contest.Must(db.conn.PrepareContext(context.Background(), contest.Insert))
	db.query = contest.Must(db.conn.PrepareContext(context.Background(), contest.Select))
}

func (db *moderncSQL) Insert(r contest.Row) { contest.Must(db.insert.Exec(r.ID, r.Price, r.Name)) }

func (db *moderncSQL) Select(first, last int64, visit func(contest.Row)) {
	rows := contest.Must(db.query.Query(first, last))
	var r contest.Row
	for rows.Next() {
		contest.Check(rows.Scan(&r.ID, &r.Price, &r.Name))
		visit(r)
	}
	contest.Check(rows.Err())
}

// moderncLib calls the translated C functions themselves, without locks. Nothing is faster with this package.
type moderncLib struct {
	tls                 *libc.TLS
	conn, insert, query uintptr
}

func succeed(status int32) {
	if status != sqlite.SQLITE_OK && status != sqlite.SQLITE_DONE {
		log.Fatalf("SQLite returned %d", status)
	}
}

// handle returns the pointer that a call writes through its argument.
func (db *moderncLib) handle(call func(result uintptr) int32) uintptr {
	const size = int(unsafe.Sizeof(uintptr(0)))
	result := db.tls.Alloc(size)
	defer db.tls.Free(size)
	succeed(call(result))
	return libc.AtomicLoadPUintptr(result)
}

func cString(s string) uintptr { return contest.Must(libc.CString(s)) }

func openModerncLib() *moderncLib {
	const flags = sqlite.SQLITE_OPEN_READWRITE | sqlite.SQLITE_OPEN_CREATE | sqlite.SQLITE_OPEN_NOMUTEX
	db := &moderncLib{tls: libc.NewTLS()}
	db.conn = db.handle(func(result uintptr) int32 {
		return sqlite.Xsqlite3_open_v2(db.tls, cString(":memory:"), result, flags, 0)
	})
	return db
}

func (db *moderncLib) Exec(sql string) {
	succeed(sqlite.Xsqlite3_exec(db.tls, db.conn, cString(sql), 0, 0, 0))
}

func (db *moderncLib) Prepare() {
	prepare := func(sql string) uintptr {
		return db.handle(func(result uintptr) int32 {
			return sqlite.Xsqlite3_prepare_v2(db.tls, db.conn, cString(sql), -1, result, 0)
		})
	}
	db.insert, db.query = prepare(contest.Insert), prepare(contest.Select)
}

func (db *moderncLib) Insert(r contest.Row) {
	const transient = ^uintptr(0)
	name := db.tls.Alloc(len(r.Name))
	copy(libc.GoBytes(name, len(r.Name)), r.Name)
	succeed(sqlite.Xsqlite3_bind_int64(db.tls, db.insert, 1, r.ID))
	succeed(sqlite.Xsqlite3_bind_double(db.tls, db.insert, 2, r.Price))
	succeed(sqlite.Xsqlite3_bind_text(db.tls, db.insert, 3, name, int32(len(r.Name)), transient))
	db.tls.Free(len(r.Name))
	succeed(sqlite.Xsqlite3_step(db.tls, db.insert))
	succeed(sqlite.Xsqlite3_reset(db.tls, db.insert))
}

func (db *moderncLib) Select(first, last int64, visit func(contest.Row)) {
	succeed(sqlite.Xsqlite3_bind_int64(db.tls, db.query, 1, first))
	succeed(sqlite.Xsqlite3_bind_int64(db.tls, db.query, 2, last))
	for sqlite.Xsqlite3_step(db.tls, db.query) == sqlite.SQLITE_ROW {
		visit(contest.Row{
			ID:    sqlite.Xsqlite3_column_int64(db.tls, db.query, 0),
			Price: sqlite.Xsqlite3_column_double(db.tls, db.query, 1),
			Name:  libc.GoString(sqlite.Xsqlite3_column_text(db.tls, db.query, 2)),
		})
	}
	succeed(sqlite.Xsqlite3_reset(db.tls, db.query))
}
