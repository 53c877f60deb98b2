// Package contest is the work and the clock that all contenders share.
package contest

import (
	"fmt"
	"log"
	"os"
	"strconv"
	"time"
)

// Count is the amount of work: the last argument.
func Count() int { return Must(strconv.Atoi(os.Args[len(os.Args)-1])) }

// Time prints the nanoseconds that work takes, and the checksum that it returns.
func Time(work func() uint64) {
	start := time.Now()
	sum := work()
	fmt.Println(time.Since(start).Nanoseconds(), sum)
}

// Check ends the program if there is an error.
func Check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// Must is Check, for a call with a result.
func Must[T any](v T, err error) T {
	Check(err)
	return v
}

// The statements that a Database prepares once.
const (
	Insert = "insert into item values(?, ?, ?)"
	Select = "select id, price, name from item where id between ? and ?"
)

// A Row is one row of the table.
type Row struct {
	ID    int64
	Price float64
	Name  string
}

// A Database is a connection to a database in memory.
type Database interface {
	Exec(sql string)
	Prepare()
	Insert(Row)
	Select(first, last int64, visit func(Row))
}

// Rows times one job: to insert all rows, to look each up by its key, or to scan them ten times.
func Rows(db Database, job string) {
	count := int64(Count())
	rows := make([]Row, count)
	for i := range rows {
		rows[i] = Row{int64(i), float64(i*7%1000) / 4, fmt.Sprintf("item number %x", uint32(i)*2654435761)}
	}
	var sum uint64
	visit := func(r Row) {
		sum = sum*31 + uint64(r.ID) + uint64(r.Price*4) + uint64(len(r.Name)) + uint64(r.Name[len(r.Name)-1])
	}
	insert := func() {
		for _, r := range rows {
			db.Insert(r)
		}
	}
	db.Exec("create table item(id integer primary key, price real, name text)")
	db.Exec("begin")
	db.Prepare()
	if job != "insert" {
		insert()
	}
	start := time.Now()
	switch job {
	case "insert":
		insert()
	case "lookup":
		for i := range count {
			db.Select(i*7919%count, i*7919%count, visit)
		}
	case "scan":
		for range 10 {
			db.Select(0, count, visit)
		}
	default:
		log.Fatalf("there is no job %q", job)
	}
	elapsed := time.Since(start)
	db.Select(0, count, visit)
	fmt.Println(elapsed.Nanoseconds(), sum)
}
