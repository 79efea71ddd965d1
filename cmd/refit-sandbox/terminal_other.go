//go:build !unix

package main

// inForeground always holds where a console's Ctrl-C reaches every process attached to it.
func inForeground() bool { return true }
