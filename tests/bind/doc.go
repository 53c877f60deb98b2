// Package bind tests the Go packages that pnacl bind writes, from a module outside the checkout.
package bind
