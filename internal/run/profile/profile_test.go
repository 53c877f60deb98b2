package profile

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"strings"
	"testing"
	"time"

	pprof "github.com/google/pprof/profile"

	"github.com/rules-pnacl/pnacl/internal/target/lines"
	"github.com/rules-pnacl/pnacl/internal/target/validate"
)

func TestAProfileHasALimit(t *testing.T) {
	const room, count = 64 << 10, 2000
	var rows []lines.Row
	for i := range uint32(count) {
		rows = append(rows, lines.Row{Place: i + 1, Position: lines.Position{Function: fmt.Sprint(i, strings.Repeat("x", 1000)), File: "a.c", Line: 1}})
	}
	for name, table := range map[string]lines.Table{"many stacks": nil, "long names": lines.Encode(rows)} {
		r := newRecorder(table)
		r.room, r.header = room, &validate.Header{}
		r.profile.Mapping, r.profile.SampleType = []*pprof.Mapping{{ID: 1}}, []*pprof.ValueType{{}, {}}
		var pipe []byte
		for i := range uint32(count + 1) { // the first stack comes again at the end
			for _, word := range []uint32{1, 0, 1000, i%count + 1} {
				pipe = binary.LittleEndian.AppendUint32(pipe, word)
			}
		}
		if err := r.Read(bytes.NewReader(pipe)); err != nil {
			t.Fatal(err)
		}
		data, err := r.Finish(time.Now())
		if err != nil {
			t.Fatal(err)
		}
		p, err := pprof.ParseData(data)
		if err != nil {
			t.Fatal(err)
		}
		kept, last := len(p.Sample)-1, p.Sample[len(p.Sample)-1]
		size := kept * sampleBytes
		for _, f := range p.Function {
			size += len(f.Name)
		}
		if size > room || !r.Overflowed() || last.Location[0].Line[0].Function.Name != OtherStacks {
			t.Errorf("%s: %d stacks take %d bytes", name, kept, size)
		}
		if first := p.Sample[0].Value[0]; first != 2 || last.Value[0] != int64(count-kept) {
			t.Errorf("%s: the first of %d stacks has %d samples, and the others have %d", name, kept, first, last.Value[0])
		}
	}
}
