// Package hosting tests real libraries, called from Go through the packages that pnacl bind writes.
package hosting
