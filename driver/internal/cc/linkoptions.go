package cc

// The options of lld, wasm-ld and GNU ld, sorted by what happens to them. docs/flags.md has them for users.
// A name that ends in "=" takes a value. One that is also listed without it takes a value only after "=".

import (
	"slices"
	"strings"
	"sync"
)

// linkOptions are those that linkLine.apply acts on.
var linkOptions = strings.Fields(`
	o= output= l= library= L= library-path= u= undefined= undefined-glob= z= e= entry= wrap= defsym= Map= why-live= arch= secret= secret-sarif=
	M print-map r i relocatable S strip-debug s strip-all whole-archive no-whole-archive push-state pop-state start-lib end-lib
	stack-roots allow-multiple-definition no-allow-multiple-definition gc-sections no-gc-sections nostdlib v V version
	lto-O0 lto-O1 lto-O2 lto-O3 plugin-opt= dependency-file= t trace w no-warnings fatal-warnings no-fatal-warnings
	shared Bshareable soname= h= version-script= exclude-libs= as-needed no-as-needed Bstatic static dn non_shared Bdynamic dy call_shared
	Bsymbolic Bsymbolic-functions Bsymbolic-non-weak Bsymbolic-non-weak-functions Bno-symbolic
	b= format= oformat= m= R= rsp-quoting= launcher
	library export= import= export-header= import-header= jobs= verbose time-report sysroot=`)

// harmlessLinkOptions shape an ELF file or dynamic linking, tune a native code generator, or ask for what the linker
// always does. Each that takes no value may also follow "no-".
var harmlessLinkOptions = strings.Fields(`
	( ) start-group end-group pie pic-executable E export-dynamic export-dynamic-symbol= export-dynamic-symbol-list=
	dynamic-list= dynamic-list-data undefined-version rpath= rpath-link= dynamic-linker= no-dynamic-linker
	enable-new-dtags disable-new-dtags copy-dt-needed-entries add-needed allow-shlib-undefined default-symver
	icf= keep-unique= ignore-data-address-equality ignore-function-address-equality no-print-gc-sections no-print-icf-sections
	sort-common sort-common= sort-section= warn-common warn-once warn-execstack warn-rwx-segments warn-mismatch warn-backrefs
	warn-backrefs-exclude= warn-ifunc-textrel warn-symbol-ordering warn-shared-textrel warn-textrel warn-search-mismatch
	stats build-id build-id= hash-style= eh-frame-hdr relax relax-gp compress-debug-sections= compress-sections= pack-dyn-relocs=
	gdb-index debug-names x discard-all X discard-locals discard-none retain-symbols-file= g O= EL q emit-relocs n nmagic N omagic
	demangle color-diagnostics color-diagnostics= vs-diagnostics error-limit= error-handling-script= keep-memory reduce-memory-overheads
	threads threads= mmap-output-file apply-dynamic-relocs check-dynamic-relocations check-sections dependent-libraries
	enable-non-contiguous-regions execute-only rosegment xosegment force-group-allocation fortran-common gnu-unique unique
	orphan-handling= package-metadata= split-stack-adjust-size= use-android-relr-tags
	be8 branch-to-branch fix-cortex-a53-843419 fix-cortex-a8 merge-exidx-entries optimize-bb-jumps pcrel-optimize pic-veneer
	power10-stubs power10-stubs= toc-optimize target1-abs target1-rel target2=
	bp-compression-sort= bp-compression-sort-startup-functions bp-startup-sort= verbose-bp-section-orderer irpgo-profile=
	call-graph-ordering-file= call-graph-profile-sort call-graph-profile-sort= symbol-ordering-file=
	plugin= fat-lto-objects lto= lto-CGO0 lto-CGO1 lto-CGO2 lto-CGO3 lto-partitions= lto-aa-pipeline= lto-sample-profile=
	lto-cs-profile-file= lto-pgo-warn-mismatch lto-basic-block-address-map lto-basic-block-sections=
	lto-unique-basic-block-section-names lto-known-safe-vtables= lto-validate-all-vtables-have-type-infos lto-whole-program-visibility
	thinlto-cache-dir= thinlto-cache-policy= thinlto-jobs= thinlto-distributor= thinlto-distributor-arg=
	thinlto-remote-compiler= thinlto-remote-compiler-arg= thinlto-remote-compiler-prepend-arg=
	opt-remarks-format= opt-remarks-passes= opt-remarks-hotness-threshold= opt-remarks-with-hotness time-trace-granularity=
	check-features features= extra-features= compress-relocations experimental-pic growable-table no-growable-memory
	initial-heap= initial-memory= keep-section= merge-data-segments shared-memory no-shlib-sigcheck stack-first`)

// An excuse says why some options are not honoured, and what to do instead.
type excuse struct{ options, why string }

// ignoredLinkOptions get a warning. The program is the same without them, or at least does the same.
var ignoredLinkOptions = []excuse{
	{"cref why-extract= y= trace-symbol= print-archive-stats= print-gc-sections print-gc-sections= print-icf-sections " +
		"print-symbol-order= print-memory-usage", "-Map=FILE and --why-live=SYMBOL say what the link took, and why"},
	{"time-trace time-trace=", "--time-report prints the time of each phase"},
	{"save-temps save-temps= lto-debug-pass-manager opt-remarks-filename=", "--print-after=PASSES shows the code between passes"},
	{"reproduce=", "--trace lists the files that the link reads"},
	{"mllvm= lto-newpm-passes=", "the link's passes are fixed; choose a level with --lto-O0 to --lto-O3"},
	{"shuffle-sections= randomize-section-padding=", "the portable machine has one memory layout"},
	{"android-memtag-heap android-memtag-stack android-memtag-mode=", "the portable machine has no memory tags"},
	{"out-implib=", "a shared library needs no import library"},
}

// refusedLinkOptions ask for another program than the one that the link would make.
var refusedLinkOptions = []excuse{
	{"T= script= dT= default-script=", "linker scripts are not supported, since the portable machine has one memory layout"},
	{"Ttext= Tdata= Tbss= Ttext-segment= image-base= section-start= global-base= table-base= page-size=",
		"addresses cannot be chosen, since the portable machine has one memory layout"},
	{"init=", "there is no loader to call it; mark the function as a constructor"},
	{"fini=", "there is no loader to call it; mark the function as a destructor"},
	{"just-symbols=", addressesFromFile},
	{"f= auxiliary= F= filter=", "there is no loader to choose between libraries; link the one that you mean"},
	{"EB", "the portable machine is little-endian"},
	{"cmse-implib in-implib=", "the portable machine has no secure state"},
	{"remap-inputs= remap-inputs-file=", "name the inputs themselves"},
	{"load-pass-plugin=", "the link loads no plugins; compile with -fpass-plugin="},
	{"lto-cs-profile-generate", "the link adds no counters; compile with -fcs-profile-generate"},
	{"lto-emit-asm lto-emit-llvm thinlto-single-module= thinlto-index-only thinlto-index-only= thinlto-emit-imports-files " +
		"thinlto-object-suffix-replace= thinlto-prefix-replace=", wholeProgram},
	{"no-entry export-all export-if-defined=", "link with --library, and name its exports with --export or --export-header"},
	{"export-memory export-memory= import-memory import-memory= export-table import-table",
		"a host reaches a library's memory and functions through 'pnacl bind'"},
	{"max-memory=", "whoever runs the program sets the limit, as with 'pnacl run --max-memory'"},
}

const (
	addressesFromFile = "addresses cannot be taken from another file; link its objects"
	wholeProgram      = "the link optimizes the whole program at once, and writes it as bitcode; 'pnacl dis' prints that"
)

// harmlessKeywords follow -z. Each may also follow "no".
var harmlessKeywords = strings.Fields(`
	relro now lazy noexecstack text origin nodelete nodlopen nodefaultlib combreloc copyreloc global initfirst interpose
	separate-code separate-loadable-segments pack-relative-relocs start-stop-gc start-stop-visibility max-page-size common-page-size
	keep-text-section-prefix lrodata-after-bss rodynamic sectionheader nognustack nobtcfi dead-reloc-in-nonalloc rel rela
	ifunc-noplt hazardplt force-bti bti-report pac-plt force-ibt ibt ibtplt shstk cet-report gcs gcs-report gcs-report-dynamic
	pauth-report execute-only-report zicfilp zicfiss zicfilp-unlabeled-report zicfilp-func-sig-report zicfiss-report
	dynamic-undefined-weak`)

func isHarmless(list []string, name, negation string) bool {
	return slices.Contains(list, name) || slices.Contains(list, strings.TrimPrefix(name, negation))
}

func findExcuse(excuses []excuse, name string) (why string) {
	for _, e := range excuses {
		if options := strings.Fields(e.options); slices.Contains(options, name) || slices.Contains(options, name+"=") {
			return e.why
		}
	}
	return ""
}

// allLinkOptions lists every option that has an answer.
var allLinkOptions = sync.OnceValue(func() []string {
	all := slices.Concat(linkOptions, unresolvedOptions, harmlessLinkOptions)
	for _, e := range slices.Concat(ignoredLinkOptions, refusedLinkOptions) {
		all = append(all, strings.Fields(e.options)...)
	}
	return all
})
