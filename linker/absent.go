package linker

// libc lacks the functions that cannot work in the sandbox, so that a probe for one says no. But portable code also
// calls them without a probe, often on a path that never runs. So libc has a stand-in for each, under another name,
// and every link but a probe's uses those for what would stay undefined.

import (
	"slices"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/base/diag"
	"github.com/rules-pnacl/pnacl/internal/base/lazy"
	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/toolchain"
)

// probeNames matches the sources and objects of the probes of autoconf and SCons, CMake, Meson, waf and nginx.
var probeNames = lazy.MustCompile(`(^|/)(conftest[^/]*|autotest\.c)$|cmTC_\w+\.dir/|meson-private/.*/testfile\.|\.conf_check_`)

// printers matches what a program calls to show its results. A probe has only its status.
var printers = lazy.MustCompile(`^(__)?(v?[fd]?w?printf|f?putw?[sc]|putchar|f?writev?|perror|v?(err|warn)x?|assert_fail)(_chk|_unlocked)?$|` +
	`^_ZNSt3__1(4cout|4cerr|4clog|5wcout)E$`)

// largestProbe is in instructions, and is about 20 lines at -O0.
const largestProbe = 150

// bindStandIns defines the missing symbols that have a stand-in, and reports whether there were any.
func (l *link) bindStandIns() (bound bool, err error) {
	if l.Relocatable || l.Absent == Fail {
		return false, nil
	}
	t := l.symbols
	var wanted []*symbol
	probed := map[*symbol]bool{}
	for _, o := range l.objects {
		first := len(wanted)
		for _, g := range o.module.Globals {
			if s := t.of[g]; s.isMissing() && g.Kind == ir.Function && t.byName[toolchain.StandInPrefix+s.name] != nil {
				wanted = append(wanted, s)
			}
		}
		if len(wanted) > first && (o == l.library.glue || l.Absent == Default && l.isProbe(o, wanted[first:])) {
			for _, s := range wanted[first:] {
				probed[s] = true
			}
		}
	}
	for _, s := range wanted {
		if s.probed = probed[s]; s.probed || s.strength != undefined {
			continue
		}
		standIn := t.lookup(toolchain.StandInPrefix + s.name)
		t.need(standIn, nil)
		if err := l.fetchMembers(); err != nil {
			return false, err
		}
		if standIn.strength > spare {
			s.strength, s.global, s.object, t.of[standIn.global] = weak, standIn.global, standIn.object, s
			l.standIns, bound = append(l.standIns, s), true
		}
	}
	return bound, nil
}

// isProbe reports whether an object that refers to absent functions only asks whether they exist. It has main, and
// a known name or autoconf's made-up prototype; or else it is small, stands alone and prints nothing.
func (l *link) isProbe(o *object, absent []*symbol) bool {
	if l.Library || l.symbols.lookup("main").object != o {
		return false
	}
	if probeNames.MatchString(o.name) || probeNames.MatchString(o.sourceFile()) {
		return true
	}
	size, isSilent := 0, true
	for _, g := range o.module.Globals {
		s := l.symbols.of[g]
		switch {
		case slices.Contains(absent, s) && g.Type.Elem == ir.I8:
			return true
		case g.IsDeclaration():
			isSilent = isSilent && !printers.MatchString(g.Name)
		case l.live.has(g):
			for range g.Instructions() {
				size++
			}
		}
	}
	isAlone := !slices.ContainsFunc(l.objects, func(other *object) bool {
		return other != o && !other.libc && !strings.HasPrefix(other.name, "libc++.a(")
	})
	return isAlone && isSilent && size <= largestProbe
}

// warnOfStandIns lists, in one warning, those that the program can reach.
func (l *link) warnOfStandIns() {
	var names, reasons []string
	byReason := map[string][]*symbol{}
	for _, s := range l.standIns {
		if why := toolchain.WhyAbsent(s.name); s.live && s.object.libc {
			if byReason[why] == nil {
				reasons = append(reasons, why)
			}
			names, byReason[why] = append(names, s.name), append(byReason[why], s)
		}
	}
	if names == nil || l.Absent == Ignore {
		return
	}
	slices.Sort(names)
	warning := diag.Errorf(diag.Pos{}, "calls of these functions will fail or do nothing: %s", strings.Join(names, ", "))
	for _, why := range reasons {
		s, place := byReason[why][0], ""
		if user := s.liveFor.user; user != nil {
			place = ", in " + readable(user.Name) + " of " + user.Origin
		}
		warning.Note("%s%s: %s", s.name, place, why)
	}
	l.warn("%v", warning.Note("-Wl,--absent=ignore silences this"))
}
