package model

import "al.essio.dev/pkg/shellescape"

// Command joins words so that a POSIX shell reads each as it is. Whatever is offered for pasting goes through it.
func Command(words ...string) string { return shellescape.QuoteCommand(words) }
