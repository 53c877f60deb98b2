// Package security runs programs that misbehave, on every ISA, and checks that the sandbox holds.
// They aim only at the runtime's canary and at folders that the tests make.
package security
