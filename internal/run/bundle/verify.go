package bundle

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/rules-pnacl/pnacl/internal/target/abi"
	"github.com/rules-pnacl/pnacl/internal/target/isa"
)

// Verdict is the result of verifying a bundle or a pexe.
type Verdict struct {
	Format     int          `json:"format"`
	OK         bool         `json:"ok"`
	Name       string       `json:"name,omitempty"`
	Version    string       `json:"version,omitempty"`
	Signature  *Signature   `json:"signature"` // the first that is trusted, or else the first
	Signatures []*Signature `json:"signatures,omitempty"`
	Checks     []Check      `json:"checks"`
}

// Check is one test of one file.
type Check struct {
	Kind  string `json:"check"`
	Path  string `json:"path"`
	Error string `json:"error,omitempty"`
}

// NewVerdict returns a verdict that nothing has failed yet.
func NewVerdict() *Verdict { return &Verdict{Format: Format, OK: true} }

// Record adds the outcome of a check, and reports whether it passed.
func (v *Verdict) Record(kind, path string, err error) bool {
	check := Check{Kind: kind, Path: path}
	if err != nil {
		check.Error, v.OK = err.Error(), false
	}
	v.Checks = append(v.Checks, check)
	return err == nil
}

// Err gathers the failed checks.
func (v *Verdict) Err() error {
	var failures []error
	for _, c := range v.Checks {
		if c.Error != "" {
			failures = append(failures, errors.New(c.Error))
		}
	}
	return errors.Join(failures...)
}

// Verify records in v all that is wrong with b. Given a builder, it also translates each pexe again.
func (b *Bundle) Verify(ctx context.Context, v *Verdict, trust Trust, again *Builder) {
	v.Name, v.Version = b.Name, b.Version
	b.verifySignatures(ctx, v, trust)
	damaged := map[File]bool{}
	for _, f := range b.Files() {
		damaged[f] = !v.Record("hash", f.Path, b.Copy(ctx, io.Discard, f))
	}
	v.Record("sums", SumsName, b.CheckSums(ctx))
	if folder, ok := b.Source.(Folder); ok {
		v.Record("listing", ManifestName, b.checkListing(folder.Dir))
	}
	// What a damaged file holds is not worth a second complaint.
	check := func(kind string, f File, test func([]byte) error) (data []byte, passed bool) {
		if damaged[f] {
			return nil, false
		}
		data, err := b.Read(ctx, f)
		if err == nil {
			err = b.about(f, test(data))
		}
		return data, v.Record(kind, f.Path, err)
	}
	for _, p := range b.entries() {
		pexe, pexeOK := check("abi", p.Pexe, p.checkPexe)
		if !p.IsLibrary {
			check("nmf", p.NMF, func(text []byte) error { return p.checkNMF(text, b.Optimization) })
		}
		var sound []Nexe
		for _, n := range p.Nexes {
			if _, ok := check(p.Kind(), n.File, func(nexe []byte) error { return n.CheckContent(nexe, p) }); ok {
				sound = append(sound, n)
			}
		}
		if again != nil && p.Launcher != nil {
			check("launcher", *p.Launcher, func(text []byte) error { return p.checkLauncher(text, len(b.Data) > 0) })
		}
		if again == nil || !pexeOK {
			continue
		}
		if b.keepsDebugApart() {
			var err error
			if pexe, err = originalPexe(again.DebugDir, p, pexe, "--debug-dir"); err != nil {
				v.Record("retranslate", p.Pexe.Path, err)
				continue
			}
		}
		results := make([]error, len(sound))
		var running sync.WaitGroup
		for i, n := range sound {
			running.Go(func() { results[i] = b.about(n.File, b.retranslate(ctx, again, p.Name, pexe, n)) })
		}
		running.Wait()
		for i, n := range sound {
			v.Record("retranslate", n.Path, results[i])
		}
	}
}

func (b *Bundle) about(f File, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", b.Source.Locate(f.Path), err)
}

// CheckSums compares SHA256SUMS with the manifest. Short of a signature, only that shows a damaged manifest.
func (b *Bundle) CheckSums(ctx context.Context) error {
	sums, err := b.Source.Read(ctx, SumsName, MaxManifestSize)
	if err != nil {
		return err
	}
	sums = bytes.ReplaceAll(bytes.TrimPrefix(sums, byteOrderMark), []byte("\r\n"), []byte("\n"))
	if bytes.Equal(sums, b.sums(b.text)) {
		return nil
	}
	// An editor may have saved the manifest again without changing what it says.
	if asWritten, err := b.marshal(); err != nil || bytes.Equal(sums, b.sums(asWritten)) {
		return err
	}
	return damage(b.errorf(SumsName, "it does not agree with %s", ManifestName))
}

func (b *Bundle) checkListing(dir string) error {
	strays, err := b.strays(dir)
	if len(strays) > 0 {
		return b.errorf(ManifestName, "it does not list %s, which the bundle holds", strings.Join(strays[:min(len(strays), 5)], ", "))
	}
	return err
}

func (e Entry) checkPexe(pexe []byte) error {
	module, facts, err := readPexe(pexe)
	if err == nil && abi.IsLibrary(module) != e.IsLibrary {
		return errors.New("the manifest lists a library among its programs, or a program among its libraries")
	}
	return cmp.Or(err, compareFacts(e.PexeFacts, facts))
}

func (p *Program) checkNMF(text []byte, optLevel int) error {
	if want, err := nmfText(p, optLevel); err != nil || bytes.Equal(text, want) {
		return err
	}
	return errors.New("it does not name the files that the manifest names")
}

func (n *Nexe) target() (*isa.Target, error) {
	i := slices.IndexFunc(isa.Named(), func(t *isa.Target) bool { return t.Name == n.Arch && t.Variant == n.Variant })
	if i < 0 {
		return nil, fmt.Errorf("this pnacl does not know the target %s of the ISA %s", n.Label(), n.Arch)
	}
	return isa.Named()[i], nil
}

// CheckContent fails unless nexe is for the ISA, and holds the facts, that the manifest gives.
func (n *Nexe) CheckContent(nexe []byte, e Entry) error {
	target, err := n.target()
	if err != nil {
		return err
	}
	facts, err := readNexe(nexe, target, e)
	return cmp.Or(err, compareFacts(n.NexeFacts, facts))
}

func (b *Bundle) retranslate(ctx context.Context, again *Builder, program string, pexe []byte, n Nexe) error {
	target, err := n.target()
	if err != nil {
		return err
	}
	nexe, debug, err := again.makeNexe(ctx, Translation{program, pexe, target, b.Optimization}, n.Debug != nil || b.keepsDebugApart())
	switch made := *cmp.Or(n.Toolchain, &b.Toolchain); {
	case err != nil:
		return err
	case Describe(n.Path, nexe) == n.File && (n.Debug == nil || Describe(n.Debug.Path, debug) == *n.Debug):
		return nil
	case made != again.Toolchain:
		return fmt.Errorf("it is not what %v makes of the pexe\n  it was made by %v: verify it with that", again.Toolchain, made)
	}
	return errors.New("it is not what its pexe translates to")
}
