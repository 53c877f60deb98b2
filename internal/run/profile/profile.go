// Package profile turns the runtime's samples into a pprof profile. toolchain/runtime/process/sampling.c writes them.
package profile

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"sort"
	"time"

	pprof "github.com/google/pprof/profile"

	"github.com/rules-pnacl/pnacl/internal/target/lines"
	"github.com/rules-pnacl/pnacl/internal/target/nexe"
	"github.com/rules-pnacl/pnacl/internal/target/validate"
)

const mostPlaces = 512

// MostBytes limits what a Recorder keeps. Past it, a stack that is new counts as the function OtherStacks.
const (
	MostBytes   = 512 << 20
	OtherStacks = "[other stacks]"
)

// What each part takes, rounded up, with its entries in the maps and lists.
const sampleBytes, placeBytes, locationBytes, lineBytes, functionBytes = 640, 16, 160, 32, 256

// threadUnit keeps the main thread's label, since the format drops a 0 that has no unit.
var threadUnit = map[string][]string{"thread": {"count"}}

// A Recorder sums the samples of one run. Its memory grows with the number of different stacks, up to MostBytes.
type Recorder struct {
	image  []byte
	header *validate.Header
	lines  lines.Table

	profile   pprof.Profile
	samples   map[string]*pprof.Sample // by thread and places
	locations map[uint32]*pprof.Location
	functions map[[2]string]*pprof.Function // by name and file
	room      int                           // what is left of MostBytes
	others    *pprof.Sample
}

// New prepares for a run of a nexe, which the profile calls by that name.
func New(name string, data []byte) (*Recorder, error) {
	file, err := nexe.Open(data)
	if err != nil {
		return nil, err
	}
	r := newRecorder(file.SectionInPlace(nexe.LinesSection))
	if r.image, err = file.Image(); err != nil {
		return nil, err
	}
	if r.header, err = validate.ReadHeader(r.image); err != nil {
		return nil, err
	}
	id, _ := file.BuildID() // a profile can do without
	cpu, start := &pprof.ValueType{Type: "cpu", Unit: "nanoseconds"}, nexe.ImageAddress(file.Target)
	r.profile.SampleType, r.profile.PeriodType = []*pprof.ValueType{{Type: "samples", Unit: "count"}, cpu}, cpu
	r.profile.Period = time.Millisecond.Nanoseconds()
	// It claims every kind of name, so that pprof looks for none itself.
	r.profile.Mapping = []*pprof.Mapping{{
		ID: 1, Start: start, Limit: start + uint64(len(r.image)), File: name, BuildID: id,
		HasFunctions: true, HasFilenames: true, HasLineNumbers: true, HasInlineFrames: true,
	}}
	return r, nil
}

func newRecorder(table lines.Table) *Recorder {
	return &Recorder{
		lines: table, room: MostBytes,
		samples: map[string]*pprof.Sample{}, locations: map[uint32]*pprof.Location{}, functions: map[[2]string]*pprof.Function{},
	}
}

// Read takes samples until their pipe is closed.
func (r *Recorder) Read(pipe io.Reader) error {
	const headerSize = 12 // the number of places, the thread, and the microseconds
	in, record := bufio.NewReader(pipe), make([]byte, headerSize+4*mostPlaces)
	word := func(i int) uint32 { return binary.LittleEndian.Uint32(record[4*i:]) }
	for {
		if _, err := io.ReadFull(in, record[:headerSize]); err == io.EOF {
			return nil
		} else if err != nil {
			return err
		}
		if word(0) > mostPlaces {
			return errors.New("a sample is damaged")
		}
		places := record[headerSize:][:4*word(0)]
		if _, err := io.ReadFull(in, places); err != nil {
			return err
		}
		s := r.sample(record[4:8], places)
		s.Value[0]++
		s.Value[1] += (time.Duration(word(2)) * time.Microsecond).Nanoseconds()
	}
}

func (r *Recorder) sample(thread, places []byte) *pprof.Sample {
	key := string(thread) + string(places)
	if s := r.samples[key]; s != nil {
		return s
	}
	stack := make([]*pprof.Location, 0, len(places)/4)
	for ; len(places) > 0 && r.room > 0; places = places[4:] {
		stack = append(stack, r.location(binary.LittleEndian.Uint32(places)))
	}
	if r.room <= 0 {
		return r.otherStacks()
	}
	r.room -= sampleBytes + placeBytes*len(stack)
	// pprof matches "-tagfocus thread=1" only with a numeric label.
	label := map[string][]int64{"thread": {int64(binary.LittleEndian.Uint32(thread))}}
	s := &pprof.Sample{Value: make([]int64, 2), Location: stack, NumLabel: label, NumUnit: threadUnit}
	r.samples[key], r.profile.Sample = s, append(r.profile.Sample, s)
	return s
}

// otherStacks keeps the total right. No location is added after its own.
func (r *Recorder) otherStacks() *pprof.Sample {
	if r.others == nil {
		l := &pprof.Location{ID: uint64(len(r.locations) + 1), Mapping: r.profile.Mapping[0], Line: []pprof.Line{{Function: r.function(OtherStacks, "")}}}
		r.others = &pprof.Sample{Value: make([]int64, 2), Location: []*pprof.Location{l}}
		r.profile.Location, r.profile.Sample = append(r.profile.Location, l), append(r.profile.Sample, r.others)
	}
	return r.others
}

// Overflowed reports whether any sample counts as OtherStacks.
func (r *Recorder) Overflowed() bool { return r.others != nil }

func (r *Recorder) location(place uint32) *pprof.Location {
	if l := r.locations[place]; l != nil {
		return l
	}
	image := r.profile.Mapping[0]
	l := &pprof.Location{ID: uint64(len(r.locations) + 1), Mapping: image, Address: image.Start + uint64(place)}
	positions := r.lines.Lookup(place)
	if positions == nil {
		positions = []lines.Position{{}}
	}
	r.room -= locationBytes + lineBytes*len(positions)
	l.Line = make([]pprof.Line, 0, len(positions))
	for _, p := range positions {
		function := r.function(cmp.Or(p.Function, r.nameAt(place)), p.File)
		l.Line = append(l.Line, pprof.Line{Function: function, Line: int64(p.Line), Column: int64(p.Column)})
	}
	r.locations[place], r.profile.Location = l, append(r.profile.Location, l)
	return l
}

func (r *Recorder) nameAt(place uint32) string {
	after := sort.Search(int(r.header.FunctionCount), func(i int) bool {
		start, _ := r.header.Function(r.image, i)
		return start > int64(place)
	})
	if after == 0 {
		return "[runtime]"
	}
	_, name := r.header.Function(r.image, after-1)
	return lines.Printable(validate.Text(r.image, name))
}

func (r *Recorder) function(name, file string) *pprof.Function {
	key := [2]string{name, file}
	if r.functions[key] == nil {
		r.room -= functionBytes + len(name) + len(file)
		r.functions[key] = &pprof.Function{ID: uint64(len(r.functions) + 1), Name: name, SystemName: name, Filename: file}
		r.profile.Function = append(r.profile.Function, r.functions[key])
	}
	return r.functions[key]
}

// Finish returns the file for a run that began at start and has just ended.
func (r *Recorder) Finish(start time.Time) ([]byte, error) {
	r.profile.TimeNanos, r.profile.DurationNanos = start.UnixNano(), time.Since(start).Nanoseconds()
	var file bytes.Buffer
	if err := r.profile.Write(&file); err != nil {
		return nil, fmt.Errorf("cannot encode the profile: %w", err)
	}
	return file.Bytes(), nil
}
