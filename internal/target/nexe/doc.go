// Package nexe owns the two kinds of native file that the translator writes: a nexe, which is a program with its runtime,
// and a module, which is a library without one. It names their sections and symbols, states the contract between
// translated code and the runtime, and reads and edits the files. It imports nothing of the compiler, so a host can use it.
package nexe
