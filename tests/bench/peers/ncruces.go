package main

import (
	"github.com/ncruces/go-sqlite3"

	"github.com/rules-pnacl/pnacl/tests/bench/peers/contest"
)

// ncruces uses the package's own Conn and Stmt, which are faster than its driver for database/sql.
type ncruces struct {
	conn          *sqlite3.Conn
	insert, query *sqlite3.Stmt
}

func openNcruces() *ncruces { return &ncruces{conn: contest.Must(sqlite3.Open(":memory:"))} }

func (db *ncruces) Exec(sql string) { contest.Check(db.conn.Exec(sql)) }

func (db *ncruces) Prepare() {
	var err error
	db.insert, _, err = db.conn.Prepare(contest.Insert)
	contest.Check(err)
	db.query, _, err = db.conn.Prepare(contest.Select)
	contest.Check(err)
}

func (db *ncruces) Insert(r contest.Row) {
	contest.Check(db.insert.BindInt64(1, r.ID))
	contest.Check(db.insert.BindFloat(2, r.Price))
	contest.Check(db.insert.BindText(3, r.Name))
	contest.Check(db.insert.Exec())
}

func (db *ncruces) Select(first, last int64, visit func(contest.Row)) {
	contest.Check(db.query.BindInt64(1, first))
	contest.Check(db.query.BindInt64(2, last))
	for db.query.Step() {
		visit(contest.Row{ID: db.query.ColumnInt64(0), Price: db.query.ColumnFloat(1), Name: db.query.ColumnText(2)})
	}
	contest.Check(db.query.Reset())
}
