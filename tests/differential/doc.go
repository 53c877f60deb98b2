// Package differential holds the tests that every ISA gives the same results: on Csmith's random programs, against a
// native build, and on edge values for each operation of the ABI, against a model of docs/abi.md.
package differential
