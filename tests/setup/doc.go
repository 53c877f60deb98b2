// Package setup tests scripts/setup as it runs on a distribution that has no apt.
package setup
