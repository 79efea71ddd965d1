// Package confine runs a program on input that is not trusted.
package confine

// Rules are all that the program, and whatever it starts, may do with files. It may open no TCP connection.
type Rules struct {
	// Run are executables. Read and Write are folders.
	Run, Read, Write []string
}
