package release

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	spdxjson "github.com/spdx/tools-golang/json"
	"github.com/spdx/tools-golang/spdxlib"

	"github.com/rules-pnacl/pnacl/internal/base/testenv"
	"github.com/rules-pnacl/pnacl/internal/run/bundle"
)

// linkedIn has SPDX's own tools read and check a bundle's list. It leaves out pnacl's runtime, which each program must have.
func (u *user) linkedIn(dir string) map[string][]string {
	u.Helper()
	document, err := spdxjson.Read(strings.NewReader(u.read(dir + "/" + bundle.SPDXPath)))
	u.check(err)
	u.check(spdxlib.ValidateDocument(document))
	programs, err := spdxlib.GetDescribedPackageIDs(document)
	u.check(err)
	lists := map[string][]string{}
	for _, p := range document.Packages {
		if !slices.Contains(programs, p.PackageSPDXIdentifier) {
			continue
		}
		u.tool("sha256sum", dir+"/"+p.PackageFileName).says(p.PackageChecksums[0].Value)
		var list []string
		for _, r := range document.Relationships {
			for _, c := range document.Packages {
				if r.Relationship == "STATIC_LINK" && r.RefA.ElementRefID == p.PackageSPDXIdentifier && r.RefB.ElementRefID == c.PackageSPDXIdentifier {
					list = append(list, strings.Join(strings.Fields(c.PackageName+" "+c.PackageVersion+" "+c.PackageLicenseDeclared), " "))
				}
			}
		}
		lists[p.PackageName] = slices.DeleteFunc(slices.Clone(list), func(c string) bool { return strings.HasPrefix(c, "pnacl ") })
		u.equal(len(list)-1, len(lists[p.PackageName]))
	}
	return lists
}

func TestANewVersionReachesTheList(t *testing.T) {
	u := newUser(t)
	u.pnacl("sign", "--key", "release.key", "--version", "2.0", "dist").prints("")
	u.bundle("built", "--version", "2.0", "--sign", "release.key").prints("")
	u.sameFolders("built", "dist")
	u.equal("2.0", u.manifest("dist").Version)
}

func TestWhatWasLinkedIn(t *testing.T) {
	testenv.Long(t)
	u := newUser(t)
	u.write("wide.c", "#include <emmintrin.h>\n#include <xmmintrin.h>\nint twice(int n) { return _mm_cvtsi128_si32(_mm_slli_epi32(_mm_set1_epi32(n), 1)); }\n")
	u.write("unused.c", "int unused(void) { return 1; }\n")
	u.write("main.c", "int twice(int);\nint main(int argc, char **argv) { return twice(argc); }\n")
	u.write("plain.c", "int main(void) {}\n")
	u.write("cxx.cc", "int main() { delete new int; }\n")
	for _, command := range []string{
		"cc -O2 -msimd128 -msse2 -c wide.c unused.c", "ar rcs libwide.a wide.o", "ar rcs libunused.a unused.o",
		"cc -s main.c -L. -lwide -lunused -o wide.pexe", "cc -msimd128 -msse2 plain.c libwide.a -o plain.pexe", "c++ cxx.cc -o cxx.pexe",
		"cc -r main.c libwide.a -o merged.o", "cc merged.o -o merged.pexe",
	} {
		u.pnacl(strings.Fields(command)...).succeeds()
	}
	build := func(args ...string) result {
		return u.pnacl(append([]string{"bundle", "-O0", "--arch", "x86-64", "-o", "out"}, args...)...)
	}
	const musl, simde = "musl 1.2.6 MIT", "simde 0.8.2 MIT"
	build("wide.pexe", "plain.pexe", "cxx.pexe", "merged.pexe", "probe.pexe").prints("")
	u.equal(map[string][]string{
		"wide": {"libwide.a NOASSERTION", musl, simde}, "merged": {"libwide.a NOASSERTION", musl, simde}, "plain": {musl}, "probe": {},
		"cxx": {"libc++ 22.1.8 Apache-2.0 WITH LLVM-exception", musl},
	}, u.linkedIn("out"))
	u.equal([]string{"musl.txt", "pnacl.txt", "sbom.spdx.json", "simde.txt"}, u.files("out/licenses"))
	u.tool("cat", "out/licenses/simde.txt").says("Permission is hereby granted")

	build("--component", "libwide.a=wide é,1:2,Zlib OR LicenseRef-Ours", "--component", "vendored", "wide.pexe", "plain.pexe").prints("")
	u.equal(map[string][]string{
		"wide": {musl, simde, "vendored NOASSERTION", "wide é 1:2 Zlib OR LicenseRef-Ours"}, "plain": {musl, "vendored NOASSERTION"},
	}, u.linkedIn("out"))
	u.write("pnacl.yaml", "programs: [plain.pexe]\ncomponents:\n  - {name: inih, version: 59, license: BSD-3-Clause}\n")
	build().prints("")
	u.equal(map[string][]string{"plain": {"inih 59 BSD-3-Clause", musl}}, u.linkedIn("out"))
	u.equal([]string{"musl.txt", "pnacl.txt", "sbom.spdx.json"}, u.files("out/licenses"))

	build("--component", "libunused.a=unused", "wide.pexe").fails("from which no program has any code", "the archives are: libwide.a")
	build("--component", "wide,1,MIT License", "wide.pexe").fails("is no SPDX expression")
	build(filepath.Join(testenv.Root(t), "tests/release/testdata/v1/frozen.pexe")).prints("")
	u.tool("cat", "out/"+bundle.SPDXPath).says("its list is not complete")

	u.pnacl("cc", "--library", "-Wl,--export=twice", "wide.o", "-o", "library.pexe").succeeds()
	u.pnacl("bind", "--lang", "go", "--arch", "x86-64", "-o", "bound", "library.pexe").succeeds()
	u.equal([]string{"musl.txt", "simde.txt"}, u.files("bound/licenses"))
}
