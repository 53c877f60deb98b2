// Package must ends a test program at its first error.
package must

func Succeed(err error) {
	if err != nil {
		panic(err)
	}
}

func Get[T any](v T, err error) T {
	Succeed(err)
	return v
}
