// Package machinecode tests what loads and runs an image, with code that the translator did not write.
package machinecode
